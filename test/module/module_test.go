package module

import (
	"bytes"
	"cmp"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/runnel-etl/runnel/"

func TestEveryReleasedSystemBuilds(t *testing.T) {
	release, err := os.ReadFile("../../.goreleaser.yaml")
	require.NoError(t, err)
	targets := regexp.MustCompile(`(linux|darwin|windows)_(\w+)`).FindAllStringSubmatch(string(release), -1)
	require.NotEmpty(t, targets)
	for _, target := range targets {
		if target[1] != runtime.GOOS || target[2] != runtime.GOARCH {
			t.Run(target[0], func(t *testing.T) { load(t, target[1], target[2], module+"cmd/runnel") })
		}
	}
}

func TestPublicPackagesNeedNoInternalType(t *testing.T) {
	for path, loaded := range load(t, runtime.GOOS, runtime.GOARCH, module+"cmd/runnel", module+"pkg/...") {
		if !strings.HasPrefix(path, module) || strings.Contains(path, "/internal") {
			continue
		}
		for _, name := range loaded.Scope().Names() {
			for _, exposed := range exposedBy(loaded.Scope().Lookup(name)) {
				assert.NotRegexp(t, module+`(\S+/)?internal/`, exposed.String(), "%s.%s", path, name)
			}
		}
	}
}

// exposedBy returns the types that a user of a name may have to write.
func exposedBy(object types.Object) (exposed []types.Type) {
	if !object.Exported() {
		return nil
	}
	if _, isType := object.(*types.TypeName); !isType {
		return []types.Type{object.Type()}
	}
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		exposed = append(exposed, exposedBy(method.Obj())...)
	}
	structure, isStruct := object.Type().Underlying().(*types.Struct)
	if !isStruct {
		return append(exposed, object.Type().Underlying())
	}
	for field := range structure.Fields() {
		exposed = append(exposed, exposedBy(field)...)
	}
	return exposed
}

type importer func(path string) (*types.Package, error)

func (i importer) Import(path string) (*types.Package, error) { return i(path) }

// load checks the types of some packages for a system. Of other modules it checks only the declarations.
func load(t *testing.T, system, architecture string, patterns ...string) map[string]*types.Package {
	list := exec.Command("go", append([]string{"list", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap"}, patterns...)...)
	list.Env, list.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture), t.Output()
	listing, err := list.Output()
	require.NoError(t, err)
	positions, loaded := token.NewFileSet(), map[string]*types.Package{"unsafe": types.Unsafe}
	for decoder := json.NewDecoder(bytes.NewReader(listing)); decoder.More(); {
		var listed struct {
			ImportPath, Dir string
			GoFiles         []string
			ImportMap       map[string]string
		}
		require.NoError(t, decoder.Decode(&listed))
		if loaded[listed.ImportPath] != nil {
			continue
		}
		files := make([]*ast.File, len(listed.GoFiles))
		for i, name := range listed.GoFiles {
			files[i], err = parser.ParseFile(positions, filepath.Join(listed.Dir, name), nil, parser.SkipObjectResolution)
			require.NoError(t, err)
		}
		config := types.Config{
			IgnoreFuncBodies: !strings.HasPrefix(listed.ImportPath, module), Sizes: types.SizesFor("gc", architecture),
			Importer: importer(func(path string) (*types.Package, error) { return loaded[cmp.Or(listed.ImportMap[path], path)], nil }),
		}
		loaded[listed.ImportPath], err = config.Check(listed.ImportPath, positions, files, nil)
		require.NoError(t, err)
	}
	return loaded
}
