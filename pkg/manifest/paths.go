package manifest

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/ironpool-dev/ironpool/internal/sdk/yamldoc"
)

// ReadPaths is Reader.Read with no exclusion and no notice.
func ReadPaths(stdin io.Reader, paths ...string) ([]Document, error) {
	return Reader{Stdin: stdin}.Read(paths...)
}

// Reader reads files, folders and standard input. The zero value works.
type Reader struct {
	// Stdin is read for the path "-".
	Stdin io.Reader
	// Exclude has patterns of filepath.Match. In a folder, a file or subfolder is left out if its name,
	// or its path from that folder, matches one.
	Exclude []string
	// Skipped, if set, is told of each file in a folder that is left out for what it holds.
	Skipped func(file, why string)
	// OnKustomization, if set, is given each folder that has a kustomization, for the caller to build. No file in it is then read.
	OnKustomization func(folder string)
	// KeepUnknownFields leaves an unknown field in a kind that belongs to another project, and reports no error for it.
	// A cluster may be newer than this build, so its schema is to judge the field, as in lint.Check.
	KeepUnknownFields bool

	// onPatch, if set, is given each file that a kustomization lists as a patch, in place of Skipped.
	onPatch func(file string)
}

// Read is the package's Read for each path. Of a folder and its subfolders, linked ones too, it reads the
// .yaml, .yml and .json files in name order. It leaves out whatever has a name that starts with a dot,
// a kustomization and its patches, and a file with no Kubernetes object, such as a chart's values.
func (r Reader) Read(paths ...string) ([]Document, error) {
	var documents []Document
	var errs Errors
	limit := new(yamldoc.Limit)
	for _, path := range paths {
		files, isFolder, err := r.expand(path)
		if err != nil {
			errs = append(errs, fileError(path, err))
		}
		for _, file := range files {
			found, faults := r.readFile(limit, file)
			if limit.Exceeded() {
				return nil, faults
			}
			if isFolder && len(found) == 0 && len(faults) > 0 && !meantAsObjects(file) {
				r.skip(file, "it has no Kubernetes object")
				continue
			}
			documents, errs = append(documents, found...), append(errs, faults...)
		}
	}
	return result(documents, errs)
}

// ReadStream is the package's Read with the reader's options.
func (r Reader) ReadStream(file string, in io.Reader) ([]Document, error) {
	return result(r.read(new(yamldoc.Limit), file, in))
}

func (r Reader) skip(file, why string) {
	if r.Skipped != nil {
		r.Skipped(file, why)
	}
}

func (r Reader) readFile(limit *yamldoc.Limit, path string) ([]Document, Errors) {
	if path == "-" && r.Stdin == nil {
		return nil, Errors{fileError(path, errors.New("there is no standard input"))}
	}
	if path == "-" {
		return r.read(limit, "<stdin>", r.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, Errors{fileError(path, err)}
	}
	documents, errs := r.read(limit, path, file)
	if err := file.Close(); err != nil {
		errs = append(errs, fileError(path, err))
	}
	return documents, errs
}

func fileError(path string, err error) *Error {
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		path, err = pathErr.Path, pathErr.Err
	}
	return &Error{File: path, Err: err}
}
