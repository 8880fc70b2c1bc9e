package model

import (
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/runnel-etl/runnel/pkg/column"
	"github.com/stretchr/testify/require"
)

type oneBatch struct{ rows *column.Batch }

func (o *oneBatch) Next() (rows *column.Batch, err error) {
	if rows, o.rows = o.rows, nil; rows == nil {
		return nil, io.EOF
	}
	return rows, nil
}

type example struct {
	*Model
	class column.Type
}

func examples() []example {
	features := Features{
		{Name: "age", Kind: Number, Scale: 1},
		{Name: "zip", Kind: Category, Scale: 1, Categories: []string{"9", "10", ""}, Counts: []int64{1, 2, 3}},
	}
	number := &Feature{Name: "y", Kind: Number, Scale: 1}
	classes := &Feature{Name: "y", Kind: Category, Scale: 1, Categories: []string{"false", "true"}, Counts: []int64{2, 4}}
	weights := []Weights{{0.5, 1, 2, -3, 0.25}}
	return []example{
		{Model: &Model{Algorithm: LinearRegression, Features: features, Target: number, Weights: weights, Facts: []Fact{{"l2", 3}}}},
		{&Model{Algorithm: LogisticRegression, Features: features, Target: classes, Weights: weights}, column.Bool},
		{Model: &Model{Algorithm: KMeans, Features: features, Clusters: []Cluster{{[]float64{1, 0, 1, 0}, 4, 0.5}, {[]float64{9, 1, 0, 0}, 2, 0}}}},
		{&Model{Algorithm: DecisionTree, Features: features, Target: classes, Tree: Tree{
			{Rows: 6, Counts: []int64{2, 4}, Left: 1, Feature: 1, Codes: []int32{0, 2}, Gain: 1},
			{Rows: 3, Counts: []int64{0, 3}},
			{Rows: 3, Counts: []int64{2, 1}, Left: 3, Threshold: 2.5, Gain: 2},
			{Rows: 2, Counts: []int64{2, 0}},
			{Rows: 1, Counts: []int64{0, 1}},
		}}, column.Bool},
	}
}

func TestAModelLoadsFromItsRowsInAnyOrder(t *testing.T) {
	for _, e := range examples() {
		rows, err := e.Table(e.class)
		require.NoError(t, err)
		schema, shuffled, order := Schema(e.Algorithm, e.class), &column.Batch{}, []int32{}
		for _, row := range rand.New(rand.NewPCG(1, 2)).Perm(rows.Rows) {
			order = append(order, int32(row))
		}
		shuffled.Gather(rows, order)
		loaded, err := Read(schema, &oneBatch{shuffled})
		require.NoError(t, err)
		require.Equal(t, e.Model, loaded)

		for row := range order {
			shuffled.Gather(rows, append(order[:row:row], order[row+1:]...))
			_, err = Read(schema, &oneBatch{shuffled})
			require.ErrorIs(t, err, ErrChanged)
		}
		rows.Columns[schema.Index("value")].Floats()[0] = FormatVersion + 1
		_, err = Read(schema, &oneBatch{rows})
		require.ErrorContains(t, err, "upgrade")
	}
}

func TestRowsWithAFreshChecksumCannotPanic(t *testing.T) {
	random, schema := rand.New(rand.NewPCG(3, 4)), column.Schema{{Name: "age", Type: column.Float}, {Name: "zip", Type: column.String}}
	input := &column.Batch{Rows: 2, Columns: []*column.Vector{column.Of(column.Float, 1.0, 7.0), column.Of(column.String, "9", "10")}}
	for _, e := range examples() {
		table, err := e.Table(e.class)
		require.NoError(t, err)
		modelSchema, refused := Schema(e.Algorithm, e.class), 0
		for range 2000 {
			rows, byPart := rowsOf(table, modelSchema, modelSchema), parts{}
			for range 3 {
				field := random.IntN(fieldCount)
				rows[random.IntN(len(rows))][field] = rows[random.IntN(len(rows))][field]
			}
			for i := range rows {
				byPart[rows[i].text(partField)] = append(byPart[rows[i].text(partField)], &rows[i])
			}
			loaded, err := assemble(e.Algorithm, e.class.Valid(), byPart)
			if err != nil {
				refused++
			} else if scorer, err := loaded.NewScorer(schema, Options{Unseen: Ignore}); err == nil {
				adds, _ := Adds(modelSchema, Options{})
				require.NoError(t, scorer.Score(input, column.NewBatch(adds, adds.All())))
			}
		}
		require.Positive(t, refused)
	}
}

func TestUnusableFloatsAreMissing(t *testing.T) {
	e, schema := examples()[0], column.Schema{{Name: "zip", Type: column.Int}, {Name: "age", Type: column.Float}}
	rows := column.NewBatch(schema, schema.All())
	for rows.Rows = 0; rows.Rows < BlockRows+4; rows.Rows++ {
		rows.Columns[0].AppendInt(10)
		rows.Columns[1].AppendFloat(4)
	}
	copy(rows.Columns[1].Floats()[BlockRows+1:], []float64{math.NaN(), math.Inf(-1), 1e300})
	score := func(options Options) (*column.Batch, error) {
		adds, err := Adds(Schema(e.Algorithm, e.class), options)
		require.NoError(t, err)
		scorer, err := e.NewScorer(schema, options)
		require.NoError(t, err)
		added := column.NewBatch(adds, adds.All())
		return added, scorer.Score(rows, added)
	}
	_, err := score(Options{})
	rowError, is := errors.AsType[*column.RowError](err)
	require.True(t, is)
	require.Equal(t, BlockRows+1, rowError.Row)

	added, err := score(Options{Missing: Blank})
	require.NoError(t, err)
	for i, want := range []any{4.25, nil, nil, nil} {
		require.Equal(t, want, added.Columns[0].Value(BlockRows+i))
	}
}

func TestExp(t *testing.T) {
	require.Equal(t, 1.0, exp(0))
	require.Zero(t, exp(math.Inf(-1)))
	for x := -1e-9; x > -708; x *= 1.001 {
		require.InEpsilon(t, math.Exp(x), exp(x), 5e-16, x)
	}
}
