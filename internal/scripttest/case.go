package scripttest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/runnel-etl/runnel/pkg/script"
)

// The layout of a case's folder. Any other file in it is an input.
const (
	expectedFolder = "expected/"
	tablesFolder   = expectedFolder + "tables/"
	datasetsFolder = expectedFolder + "datasets/"
	seedsFolder    = "given/datasets/"
	filesFolder    = expectedFolder + "files/"
	failureFile    = expectedFolder + "error.txt"
)

var parameterFiles = []string{"params.json", "params.yaml", "params.yml"}

// maxFileBytes limits each file of a case, since all of them are held in memory.
const maxFileBytes = 64 << 20

// Case is inputs, and what a script must make of them. Paths are relative, with slashes.
type Case struct {
	Parameters map[string]any
	Inputs     map[string]string
	// Tables holds CSV by table name. It may leave columns out, and its rows may be in any order.
	Tables map[string]string
	// Seeds holds CSV by the name of a dataset that is there before the run. A cell of its header is NAME:TYPE.
	Seeds map[string]string
	// Datasets is like Tables, for what datasets hold after the run.
	Datasets map[string]string
	// Files holds the exact content of some output files.
	Files map[string]string
	// Failure, if set, is text that the run must fail with.
	Failure string
}

// Find returns the folders of a script's cases: for a/daily.json, those in a/daily.tests,
// in a/daily.json.tests or else in a/tests.
func Find(scriptPath string) ([]string, error) {
	places := []string{
		strings.TrimSuffix(scriptPath, filepath.Ext(scriptPath)) + ".tests", scriptPath + ".tests",
		filepath.Join(filepath.Dir(scriptPath), "tests"),
	}
	for _, place := range places {
		entries, err := os.ReadDir(place)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		var folders []string
		for _, entry := range entries {
			if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
				folders = append(folders, filepath.Join(place, entry.Name()))
			}
		}
		if folders != nil {
			return folders, nil
		}
	}
	return nil, fmt.Errorf("the script has no cases: each is a folder in %s or %s", places[0], places[2])
}

// Choose is Find for the cases of some names or, given none, for all.
func Choose(scriptPath string, only []string) ([]string, error) {
	folders, err := Find(scriptPath)
	if err != nil || len(only) == 0 {
		return folders, err
	}
	chosen := make([]string, len(only))
	for i, name := range only {
		if chosen[i] = filepath.Join(filepath.Dir(folders[0]), name); !slices.Contains(folders, chosen[i]) {
			return nil, fmt.Errorf("there is no case %q in %s", name, filepath.Dir(folders[0]))
		}
	}
	return chosen, nil
}

// Read reads a case from its folder.
func Read(folder string) (*Case, error) {
	c := &Case{Inputs: map[string]string{}, Tables: map[string]string{}, Files: map[string]string{}, Seeds: map[string]string{}, Datasets: map[string]string{}}
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			return err
		}
		return c.add(name, filepath.Join(folder, name))
	})
	if err == nil && len(c.Tables)+len(c.Datasets)+len(c.Files)+len(c.Failure) == 0 {
		err = fmt.Errorf("%s expects nothing: add %sTABLE.csv, %sPATH or %s", folder, tablesFolder, filesFolder, failureFile)
	}
	return c, err
}

func (c *Case) add(name, path string) error {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileBytes {
		return fmt.Errorf("%s is over a case's limit of %d MiB", path, maxFileBytes>>20)
	}
	content, err := os.ReadFile(path)
	switch {
	case err != nil:
	case slices.Contains(parameterFiles, name):
		c.Parameters, err = script.ReadParameters(path, content)
	case name == failureFile:
		c.Failure = strings.TrimSpace(string(content))
	case strings.HasPrefix(name, tablesFolder) && strings.HasSuffix(name, ".csv"):
		c.Tables[strings.TrimSuffix(name[len(tablesFolder):], ".csv")] = string(content)
	case strings.HasPrefix(name, datasetsFolder) && strings.HasSuffix(name, ".csv"):
		c.Datasets[strings.TrimSuffix(name[len(datasetsFolder):], ".csv")] = string(content)
	case strings.HasPrefix(name, seedsFolder) && strings.HasSuffix(name, ".csv"):
		c.Seeds[strings.TrimSuffix(name[len(seedsFolder):], ".csv")] = string(content)
	case strings.HasPrefix(name, filesFolder):
		c.Files[name[len(filesFolder):]] = string(content)
	case strings.HasPrefix(name, expectedFolder):
		err = fmt.Errorf("%s would not be checked: it must be %sTABLE.csv, %sNAME.csv, %sPATH or %s", path, tablesFolder, datasetsFolder, filesFolder, failureFile)
	default:
		c.Inputs[name] = string(content)
	}
	return err
}

// Update writes the actual results over the expected ones in a case's folder.
// It returns the differences that this does not settle.
func Update(folder string, differences []Difference) (left []Difference, err error) {
	for _, difference := range differences {
		if difference.Actual == nil {
			left = append(left, difference)
		} else if err := os.WriteFile(filepath.Join(folder, difference.Path), []byte(*difference.Actual), 0o600); err != nil {
			return nil, err
		}
	}
	return left, nil
}
