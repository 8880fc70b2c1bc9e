package stored

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/runnel-etl/runnel/test/harness"
	"github.com/stretchr/testify/require"
)

var added = flag.String("add", "", "write a fixture of this `NAME`, which must be new")

const (
	job = "testdata/job/"
	// neutralFolder is where a fixture's runs say that they began. It is gone before anything is read back.
	neutralFolder = "/tmp/runnel-fixture"
)

func TestAddFixture(t *testing.T) {
	if *added == "" {
		t.Skip("-add names no new fixture")
	}
	t.Setenv("RUNNEL_TEST_REQUIRE", "1")
	final, draft := filepath.Join(fixtures, *added), t.TempDir()
	require.NoDirExists(t, final, "a fixture stands for stores that people have, so it is never written again")
	for _, b := range backEnds {
		b.fill(t, draft)
		record(t, b.open(t, draft), job+"store.txt", filepath.Join(draft, b.name+".txt"))
	}
	record(t, withArchive(t, draft), job+"archive.txt", filepath.Join(draft, "archive.txt"))
	// Output that depends on the time shows here, and not in a year.
	checkFixture(t, draft)
	if !t.Failed() {
		require.NoError(t, os.CopyFS(final, os.DirFS(draft)))
	}
}

// fill runs the job on a new store, and saves that in a fixture.
func (b backEnd) fill(t *testing.T, fixture string) {
	p := b.project(t)
	require.NoError(t, os.Mkdir(neutralFolder, 0o700))
	defer p.Remove(".")
	p.Folder, p.Env["RUNNEL_USER"] = neutralFolder, "ann"
	p.Copy(job, ".")
	p.Write("orders-1.csv", orders(1))
	p.Write("orders-2.csv", orders(2))
	// A script this long does not fit in a record.
	p.Write("long.yaml", strings.NewReplacer(", new: true", "", "counts", "totals").Replace(p.Read("fresh.yaml"))+strings.Repeat("# More.\n", 9000))
	for _, s := range readTranscript(t, job+"write.txt") {
		s.run(t, p)
	}
	out := harness.Local(t)
	out.Folder = fixture
	out.Write(b.file, string(b.save(t, p)))
	out.Write(archiveFile, p.Read(archiveFile))
	for _, file := range []string{"orders.yaml", "fresh.yaml", "app.token", "revoked.token"} {
		out.Write(filepath.Join(b.name, file), p.Read(file))
	}
}

func record(t *testing.T, p *harness.Project, questions, file string) {
	var transcript strings.Builder
	for _, s := range readTranscript(t, questions) {
		transcript.WriteString(s.line + "\n" + s.run(t, p))
	}
	require.NoError(t, os.WriteFile(file, []byte(transcript.String()), 0o600))
}

// orders returns a file whose columns call for every encoding, with nulls and one bad row.
func orders(part int) string {
	random := rand.New(rand.NewPCG(uint64(part), 0))
	sometimes := func(value any) any {
		if random.IntN(5) == 0 {
			return ""
		}
		return value
	}
	text := "id,wide,shop,code,note,paid,price,ratio,total,rate,day,placed,seen,serial\n"
	for row := range 80 {
		at := time.Date(2026, 10, 1+row%28, 0, 0, random.IntN(86400), random.IntN(1e9), time.UTC)
		cells := []any{
			1000*part + 3*row, int64(random.Uint64()), []string{"north", "south", "øst"}[row%3], fmt.Sprintf("%016x", random.Uint64()),
			sometimes(fmt.Sprintf("left at the door of house %d", row)), sometimes(row%2 == 0), sometimes(float64(random.IntN(9999)) / 100),
			random.Float64(), fmt.Sprintf("%d.%02d", random.IntN(900)-99, row), sometimes(fmt.Sprintf("0.%06d", random.IntN(1e6))),
			at.Format(time.DateOnly), at.Format(time.RFC3339), sometimes(at.Format("2006-01-02T15:04:05.000Z")),
			fmt.Sprintf("%08X", random.Uint32()),
		}
		text += fmt.Sprintf(strings.Repeat(",%v", len(cells))[1:]+"\n", cells...)
	}
	return text + "bad,1,north,00,,,,1,1.00,,2026-10-01,2026-10-01T00:00:00Z,,00\n"
}
