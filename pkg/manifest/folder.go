package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"
)

// ErrNoFiles is the fault of a folder with nothing to read.
var ErrNoFiles = errors.New("the folder has no .yaml, .yml or .json file")

// expand returns the files to read at a path.
func (r Reader) expand(path string) (files []string, isFolder bool, err error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, false, nil //nolint:nilerr // opening it gives the error again
	}
	for _, pattern := range r.Exclude {
		if _, err := filepath.Match(pattern, ""); err != nil {
			return nil, true, fmt.Errorf("exclude %q: %w", pattern, err)
		}
	}
	w := &walker{Reader: r, root: path, visited: sets.New[string]()}
	if err := w.walk(path); err != nil {
		return nil, true, err
	}
	if len(w.files) == 0 && !w.hasKustomization {
		return nil, true, ErrNoFiles
	}
	patches, err := patchesOf(w.files)
	return slices.DeleteFunc(w.files, func(file string) bool {
		switch {
		case isKustomization(file):
			r.skip(file, "it is a kustomization")
		case patches.Has(file) && r.onPatch != nil:
			r.onPatch(file)
		case patches.Has(file):
			r.skip(file, "it is a kustomization's patch, which takes effect only when that is built")
		}
		return isKustomization(file) || patches.Has(file)
	}), true, err
}

type walker struct {
	Reader
	root    string
	visited sets.Set[string]
	files   []string
	// hasKustomization says that OnKustomization has been given a folder.
	hasKustomization bool
}

func (w *walker) walk(folder string) error {
	target, err := filepath.EvalSymlinks(folder)
	if err == nil {
		target, err = filepath.Abs(target)
	}
	if err != nil {
		return err
	}
	if w.visited.Has(target) {
		w.skip(folder, "a link has led there already")
		return nil
	}
	w.visited.Insert(target)
	entries, err := os.ReadDir(folder)
	if w.OnKustomization != nil && slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return isKustomization(entry.Name()) && !w.excludes(filepath.Join(folder, entry.Name()))
	}) {
		w.hasKustomization = true
		w.OnKustomization(folder)
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		info, broken := os.Stat(path)
		switch {
		case strings.HasPrefix(entry.Name(), ".") || w.excludes(path):
		case broken == nil && info.IsDir():
			err = errors.Join(err, w.walk(path))
		case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			w.files = append(w.files, path)
		}
	}
	return err
}

func (w *walker) excludes(path string) bool {
	inside, _ := filepath.Rel(w.root, path) // it was joined to root
	return slices.ContainsFunc(w.Exclude, func(pattern string) bool {
		return slices.ContainsFunc([]string{filepath.Base(path), inside, path}, func(name string) bool {
			matches, _ := filepath.Match(filepath.Clean(pattern), name) // the patterns were checked
			return matches
		})
	})
}

func isKustomization(file string) bool {
	return slices.Contains([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}, filepath.Base(file))
}

// patchesOf returns the files that the kustomizations among files use as patches.
func patchesOf(files []string) (sets.Set[string], error) {
	type patch struct {
		Path string `json:"path"`
	}
	patches := sets.New[string]()
	for _, file := range slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !isKustomization(file) }) {
		var kustomization struct {
			Patches        []patch  `json:"patches"`
			JSON           []patch  `json:"patchesJson6902"`
			StrategicMerge []string `json:"patchesStrategicMerge"`
		}
		text, err := os.ReadFile(file)
		if err == nil {
			err = yaml.Unmarshal(text, &kustomization)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		for _, p := range slices.Concat(kustomization.Patches, kustomization.JSON) {
			kustomization.StrategicMerge = append(kustomization.StrategicMerge, p.Path)
		}
		for _, path := range kustomization.StrategicMerge {
			patches.Insert(filepath.Join(filepath.Dir(file), path))
		}
	}
	return patches, nil
}

// objectMark is what even a mistyped or broken object has: a group's version, a kind of ours, or a spec.
// It is looked for at the start of a line, or anywhere in JSON.
var objectMark = regexp.MustCompile(
	`(?im)(^(\x{FEFF}|[-{] ?)?|")(apiVersion"?: *["']?[\w.-]+/v|kind"?: *["']?(openshift|baremetal|osimage|nodepool)|spec"?:)`,
)

// meantAsObjects tells a file of faulty objects from one that was never meant to have any. In doubt it says yes.
func meantAsObjects(file string) bool {
	opened, err := os.Open(file)
	if err != nil {
		return true
	}
	const enough = 1 << 20
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(opened, unicode.BOMOverride(transform.Nop)), enough))
	return errors.Join(err, opened.Close()) != nil || bytes.Contains(text, []byte{0}) || objectMark.Match(text)
}
