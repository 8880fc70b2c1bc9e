package model

import (
	"fmt"
	"math"
	"slices"

	"github.com/runnel-etl/runnel/pkg/column"
)

// Table returns the model as the rows of a table with Schema(m.Algorithm, class).
func (m *Model) Table(class column.Type) (*column.Batch, error) {
	rows := slices.Concat(m.headRows(), m.weightRows(), m.clusterRows(), m.treeRows(), m.featureRows())
	rows = append(rows, row{partField: checksumPart, nameField: checksum(rows)})
	if len(rows) > MaxRows {
		return nil, fmt.Errorf("the model would have %d rows, and the limit is %d; train a smaller one", len(rows), MaxRows)
	}
	schema := Schema(m.Algorithm, class)
	table := column.NewBatch(schema, schema.All())
	table.Rows = len(rows)
	for position, values := range table.Columns {
		field := column.Schema(fields[:]).Index(schema[position].Name)
		for i := range rows {
			if number := rows[i].number(field); math.IsNaN(number) || math.IsInf(number, 0) {
				return nil, fmt.Errorf("a %s of the model is beyond the range of a float; rescale the features", rows[i][partField])
			}
			if field == classField && rows[i][field] != nil {
				appendCategory(values, rows[i].text(field))
			} else {
				values.AppendValue(rows[i][field])
			}
		}
	}
	return table, nil
}

func (m *Model) headRows() []row {
	rows := []row{{partField: formatPart, nameField: string(m.Algorithm), valueField: float64(FormatVersion)}}
	if m.Target != nil {
		rows = append(rows, row{partField: targetPart, nameField: m.Target.Name})
	}
	for _, fact := range m.Facts {
		rows = append(rows, row{partField: factPart, nameField: fact.Name, valueField: fact.Value})
	}
	return rows
}

func (m *Model) featureRows() (rows []row) {
	for i, class := range m.Classes() {
		rows = append(rows, row{partField: classPart, classField: class, rowsField: m.Target.Counts[i]})
	}
	for _, feature := range m.Features {
		each := row{partField: string(feature.Kind), nameField: feature.Name}
		for i, category := range feature.Categories {
			each[categoryField], each[rowsField] = category, feature.Counts[i]
			rows = append(rows, each)
		}
		if feature.Kind == Category {
			continue
		}
		if m.Algorithm != DecisionTree {
			each[meanField], each[scaleField] = feature.Mean, feature.Scale
		}
		rows = append(rows, each)
	}
	return rows
}

// termRows returns a copy of like for each term, with its encoded value and that in the feature's own units.
func (m *Model) termRows(like row, encoded []float64, inOwnUnits func(*Feature, float64) float64) (rows []row) {
	for i, first := range m.Features.Terms() {
		feature := &m.Features[i]
		for offset, value := range encoded[first : first+feature.Width()] {
			each := like
			each[nameField], each[scaledField] = feature.Name, value
			if feature.Kind == Category {
				each[categoryField], each[valueField] = feature.Categories[offset], value
			} else {
				each[valueField] = inOwnUnits(feature, value)
			}
			rows = append(rows, each)
		}
	}
	return rows
}

func (m *Model) weightRows() (rows []row) {
	for i, weights := range m.Weights {
		var class any
		if classes := m.Classes(); classes != nil {
			class = classes[len(classes)-len(m.Weights)+i]
		}
		atMeans := weights[len(weights)-1]
		atZero := atMeans
		terms := m.termRows(row{partField: coefficientPart, classField: class}, weights, func(feature *Feature, weight float64) float64 {
			atZero -= float64(weight / feature.Scale * feature.Mean)
			return weight / feature.Scale
		})
		rows = append(rows, row{partField: interceptPart, classField: class, valueField: atZero, scaledField: atMeans})
		rows = append(rows, terms...)
	}
	return rows
}

func (m *Model) clusterRows() (rows []row) {
	var centres []row
	for i, cluster := range m.Clusters {
		number := int64(i + 1)
		rows = append(rows, row{partField: clusterPart, clusterField: number, nameField: "inertia", valueField: cluster.Inertia, rowsField: cluster.Rows})
		centres = append(centres, m.termRows(row{partField: centrePart, clusterField: number}, cluster.Centre, func(feature *Feature, value float64) float64 {
			return feature.Mean + float64(value*feature.Scale)
		})...)
	}
	return append(rows, centres...)
}

func (m *Model) treeRows() []row {
	nodes, classes := make([]row, len(m.Tree)), m.Classes()
	var splits, counts []row
	for i := range m.Tree {
		node, own, number := &m.Tree[i], &nodes[i], int64(i+1)
		own[partField], own[nodeField], own[rowsField], own[valueField] = nodePart, number, node.Rows, node.Value
		if classes != nil {
			own[classField], own[valueField] = classes[node.Class()], float64(node.Counts[node.Class()])/float64(node.Rows)
		}
		if node.Left != 0 {
			feature, first, second := &m.Features[node.Feature], &nodes[node.Left], &nodes[node.Left+1]
			own[nameField], own[gainField] = feature.Name, node.Gain
			first[parentField], second[parentField] = number, number
			first[conditionField], second[conditionField] = node.conditions(feature)
			splits = append(splits, node.splitRows(number, feature)...)
			continue
		}
		for class, count := range node.Counts {
			if count > 0 {
				counts = append(counts, row{partField: countPart, nodeField: number, classField: classes[class], rowsField: count})
			}
		}
	}
	return slices.Concat(nodes, splits, counts)
}

func (n *Node) splitRows(number int64, feature *Feature) (rows []row) {
	if feature.Kind != Category {
		return []row{{partField: splitPart, nodeField: number, nameField: feature.Name, valueField: n.Threshold}}
	}
	for _, code := range n.Codes {
		rows = append(rows, row{partField: splitPart, nodeField: number, nameField: feature.Name, categoryField: feature.Categories[code]})
	}
	return rows
}
