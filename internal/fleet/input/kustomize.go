package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/metrics"
	"slices"
	"time"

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

// IsKustomization says whether a folder has a kustomization file.
func IsKustomization(folder string) bool {
	return slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	})
}

// readKustomization builds a folder, and reads the result as a file. Its lines are in no file of the user's,
// so each document and each fault also names its object.
func readKustomization(reader manifest.Reader, folder string) ([]manifest.Document, error) {
	name := "<kustomize " + folder + ">"
	objects, err := buildWithinLimits(folder)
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

func buildWithinLimits(folder string) ([]builtObject, error) {
	var objects []builtObject
	ended := make(chan error, 1)
	ceiling := heapBytes() + maxBuildBytes
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				ended <- fmt.Errorf("kustomize crashed, as it does on an empty entry in a kustomization: %v", cause)
			}
		}()
		var err error
		objects, err = build(folder)
		ended <- err
	}()

	deadline, check := time.After(maxBuildTime), time.NewTicker(5*time.Millisecond)
	defer check.Stop()
	for {
		select {
		case err := <-ended:
			return objects, err
		case <-deadline:
			return nil, fmt.Errorf("the build is over its limit of %s: is a remote resource slow?", maxBuildTime)
		case <-check.C:
			if heapBytes() > ceiling {
				return nil, errors.New("the build is over its limit of 256 MiB of memory: look for nested aliases, or a remote file with no end")
			}
		}
	}
}

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64() + sample[1].Value.Uint64()
}

func build(folder string) (objects []builtObject, err error) {
	files := &checkedFiles{FileSystem: filesys.MakeFsOnDisk()}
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
}

func (f *checkedFiles) ReadFile(path string) ([]byte, error) {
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
