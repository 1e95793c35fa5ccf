// Command dist writes a checkout's HEAD to its dist/ folder, in the layout of a module proxy.
//
//	dist CHECKOUT VERSION
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: dist CHECKOUT VERSION")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(checkout, version string) error {
	goMod, err := exec.CommandContext(context.Background(), "git", "-C", checkout, "show", "HEAD:go.mod").Output()
	if err != nil {
		return fmt.Errorf("read go.mod from HEAD: %w", err)
	}
	release := module.Version{Path: modfile.ModulePath(goMod), Version: version}
	var archive bytes.Buffer
	if err := zip.CreateFromVCS(&archive, release, checkout, "HEAD", ""); err != nil {
		return err
	}
	dir := filepath.Join(checkout, "dist", release.Path, "@v")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	write := func(name string, data []byte) error { return os.WriteFile(filepath.Join(dir, name), data, 0o644) }
	if err := errors.Join(write(version+".zip", archive.Bytes()), write(version+".mod", goMod),
		write(version+".info", fmt.Appendf(nil, `{"Version":%q}`, version)), write("list", []byte(version+"\n"))); err != nil {
		return err
	}
	fmt.Println("wrote", filepath.Join(dir, version+".zip"))
	return nil
}
