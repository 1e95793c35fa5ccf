// Command dist writes a checkout's HEAD, or else a tree, to its dist/ folder, in the layout of a module proxy.
//
//	dist CHECKOUT VERSION [TREE]
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

func main() {
	if len(os.Args) != 3 && len(os.Args) != 4 {
		log.Fatal("usage: dist CHECKOUT VERSION [TREE]")
	}
	if err := run(os.Args[1], os.Args[2], strings.Join(os.Args[3:], "")); err != nil {
		log.Fatal(err)
	}
}

func run(checkout, version, tree string) error {
	goMod, err := exec.CommandContext(context.Background(), "git", "-C", checkout, "show", "HEAD:go.mod").Output()
	if tree != "" {
		goMod, err = os.ReadFile(filepath.Join(tree, "go.mod"))
	}
	if err != nil {
		return fmt.Errorf("read go.mod: %w", err)
	}
	release := module.Version{Path: modfile.ModulePath(goMod), Version: version}
	var archive bytes.Buffer
	if tree != "" {
		err = zip.CreateFromDir(&archive, release, tree)
	} else {
		err = zip.CreateFromVCS(&archive, release, checkout, "HEAD", "")
	}
	if err != nil {
		return err
	}
	dir := filepath.Join(checkout, "dist", release.Path, "@v")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	write := func(name string, data []byte) error { return os.WriteFile(filepath.Join(dir, name), data, 0o644) }
	if err := errors.Join(write(version+".zip", archive.Bytes()), write(version+".mod", goMod),
		write(version+".info", fmt.Appendf(nil, `{"Version":%q}`, version))); err != nil {
		return err
	}
	archives, err := fs.Glob(os.DirFS(dir), "*.zip")
	if err == nil {
		err = write("list", []byte(strings.ReplaceAll(strings.Join(archives, ""), ".zip", "\n")))
	}
	if err != nil {
		return err
	}
	fmt.Println("wrote", filepath.Join(dir, version+".zip"))
	return nil
}
