package manifest

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ReadPaths is Read for files, for folders, and for standard input, whose path is "-". Of a folder and
// its subfolders it reads the .yaml, .yml and .json files in name order, but nothing whose name starts with a dot.
func ReadPaths(stdin io.Reader, paths ...string) ([]Document, error) {
	var documents []Document
	var errs Errors
	for _, path := range paths {
		files, err := expand(path)
		if err != nil {
			errs = append(errs, fileError(path, err))
		}
		for _, file := range files {
			found, faults := readFile(stdin, file)
			documents, errs = append(documents, found...), append(errs, faults...)
		}
	}
	return result(documents, errs)
}

func expand(path string) (files []string, err error) {
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // opening it gives the error again
	}
	root := path + string(filepath.Separator) // so that a link to a folder is followed
	err = filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		switch hidden := file != root && strings.HasPrefix(filepath.Base(file), "."); {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return filepath.SkipDir
		case !hidden && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(file))):
			files = append(files, file)
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = errors.New("the folder has no .yaml, .yml or .json file")
	}
	return files, err
}

func readFile(stdin io.Reader, path string) ([]Document, Errors) {
	if path == "-" && stdin == nil {
		return nil, Errors{fileError(path, errors.New("there is no standard input"))}
	}
	if path == "-" {
		return read("<stdin>", stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, Errors{fileError(path, err)}
	}
	documents, errs := read(path, file)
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
