// Command amend finishes what Kubernetes' generators have written in a tree, so that the clients are fast and safe and
// the builders can say all that the API types can. It fails if their output no longer has the shape that it knows.
//
//	amend TREE
package main

import (
	"errors"
	"fmt"
	"go/format"
	"log"
	"os"
	"path/filepath"
	"strings"
)

const sdk = "github.com/ironpool-dev/ironpool/internal/sdk/"

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: amend TREE")
	}
	if err := os.Chdir(os.Args[1]); err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(amendClients(), amendBuilders()); err != nil {
		log.Fatal(err)
	}
}

// source is a generated file while it is amended.
type source struct {
	path, text string
	errs       []error
}

// amend changes each file that a pattern matches. There must be one.
func amend(pattern string, change func(*source)) error {
	paths, err := filepath.Glob(pattern)
	if err != nil {
		return err
	}
	if len(paths) == 0 {
		return fmt.Errorf("no file matches %s: the generator's output has changed", pattern)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		file := &source{path: path, text: string(text)}
		change(file)
		formatted, err := format.Source([]byte(file.text))
		if err := errors.Join(append(file.errs, err)...); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if err := os.WriteFile(path, formatted, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// replace changes a text that must be there exactly count times.
func (s *source) replace(count int, old, with string) {
	if found := strings.Count(s.text, old); found != count {
		s.errs = append(s.errs, fmt.Errorf("found %q %d times, and not %d: the generator's output has changed", old, found, count))
	}
	s.text = strings.ReplaceAll(s.text, old, with)
}

// use imports a package of the SDK's.
func (s *source) use(name string) {
	line := fmt.Sprintf("%s %q\n", name, sdk+name)
	if strings.Contains(s.text, line) {
		return
	}
	if strings.Contains(s.text, "\nimport (\n") {
		s.replace(1, "\nimport (\n", "\nimport (\n"+line)
		return
	}
	clause := "\npackage " + filepath.Base(filepath.Dir(s.path)) + "\n"
	s.replace(1, clause, clause+"\nimport (\n"+line+")\n")
}
