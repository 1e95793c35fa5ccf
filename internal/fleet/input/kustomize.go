package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/ironpool-dev/ironpool/internal/sdk/yamldoc"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

// The limits on a build. kustomize has none of its own, and cannot be interrupted, so one that
// passes them is left behind. The command ends a moment later.
const (
	maxBuildTime  = time.Minute
	maxBuildBytes = 256 << 20
)

// built is the result of one kustomization.
type built struct {
	folder  string
	objects []builtObject
	// parts are the other kustomizations that it has read, by their real paths.
	parts []string
	err   error
}

// buildAll builds the folders that were named, and those found in a folder that are not just the base of another.
func buildAll(named, found []string) (all []built) {
	parts := sets.New[string]()
	for _, folder := range slices.Concat(named, found) {
		result := buildWithinLimits(folder)
		all = append(all, result)
		parts.Insert(result.parts...)
	}
	tops := slices.DeleteFunc(all[len(named):], func(result built) bool { return parts.Has(realPath(result.folder)) })
	return all[:len(named)+len(tops)]
}

// realPath follows the links in as much of a path as exists.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		return resolved
	}
	if filepath.Dir(path) == path {
		return path
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}

const buildPrefix = "<kustomize "

// BuildOf names the kustomization that a document comes from, or returns "".
func BuildOf(document manifest.Document) string {
	if !strings.HasPrefix(document.File, buildPrefix) {
		return ""
	}
	name, _, _ := strings.Cut(document.File, "> ")
	return name
}

// read reads the result as a file. Its lines are in no file of the user's, so each document and each fault also names its object.
func (b built) read(reader manifest.Reader) ([]manifest.Document, error) {
	name, objects, err := buildPrefix+b.folder+">", b.objects, b.err
	if err != nil {
		return nil, manifest.Errors{{File: name, Err: err}}
	}
	var stream bytes.Buffer
	firstLines, line := make([]int, len(objects)), 1
	for i, object := range objects {
		firstLines[i], line = line, line+1+bytes.Count(object.text, []byte("\n"))
		stream.WriteString("---\n")
		stream.Write(object.text)
	}
	place := func(line int) string {
		next, _ := slices.BinarySearch(firstLines, line+1)
		if next == 0 {
			return name
		}
		return name + " " + objects[next-1].name
	}

	documents, err := reader.ReadStream(name, &stream)
	for i := range documents {
		documents[i].File = place(documents[i].Line)
	}
	faults, _ := errors.AsType[manifest.Errors](err) // That is its only kind of error.
	for _, fault := range faults {
		fault.File = place(fault.Line)
	}
	return documents, err
}

type builtObject struct {
	name string
	text []byte
}

func buildWithinLimits(folder string) built {
	ended := make(chan built, 1)
	ceiling := heapBytes() + maxBuildBytes
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				ended <- built{folder: folder, err: fmt.Errorf("kustomize crashed, as it does on an empty entry in a kustomization: %v", cause)}
			}
		}()
		files := &checkedFiles{FileSystem: filesys.MakeFsOnDisk()}
		objects, err := build(files, folder)
		parts := slices.DeleteFunc(files.kustomizations, func(part string) bool { return part == realPath(folder) })
		ended <- built{folder: folder, objects: objects, parts: parts, err: err}
	}()

	deadline, check := time.After(maxBuildTime), time.NewTicker(5*time.Millisecond)
	defer check.Stop()
	for {
		select {
		case result := <-ended:
			return result
		case <-deadline:
			return built{folder: folder, err: fmt.Errorf("the build is over its limit of %s: is a remote resource slow?", maxBuildTime)}
		case <-check.C:
			if heapBytes() > ceiling {
				return built{folder: folder, err: errors.New("the build is over its limit of 256 MiB of memory: look for nested aliases, or a remote file with no end")}
			}
		}
	}
}

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64() + sample[1].Value.Uint64()
}

func build(files *checkedFiles, folder string) (objects []builtObject, err error) {
	resources, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, folder)
	if err != nil {
		return nil, cmp.Or(files.refusal, err) // kustomize may hide a file's own error.
	}
	for _, resource := range resources.Resources() {
		text, err := resource.AsYAML()
		if err != nil {
			return nil, err
		}
		objects = append(objects, builtObject{name: resource.GetKind() + "/" + resource.GetName(), text: text})
	}
	return objects, nil
}

// checkedFiles holds each YAML file that kustomize reads to the limits of -f.
type checkedFiles struct {
	filesys.FileSystem
	limit   yamldoc.Limit
	refusal error
	// kustomizations are the folders of those that were read.
	kustomizations []string
}

func (f *checkedFiles) ReadFile(path string) ([]byte, error) {
	if slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path)) {
		f.kustomizations = append(f.kustomizations, realPath(filepath.Dir(path)))
	}
	if !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)) {
		return f.FileSystem.ReadFile(path)
	}
	file, err := f.Open(path)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(f.limit.Check(file), file.Close()); err != nil {
		f.refusal = fmt.Errorf("%s: %w", path, err)
		return nil, f.refusal
	}
	return f.FileSystem.ReadFile(path)
}
