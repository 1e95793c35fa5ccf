// Command image packs one static program into an OCI archive. It needs no daemon and no base image.
//
//	image PROGRAM NAME:TAG ARCHITECTURE OUTPUT.tar
package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"log"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const (
	entrypoint = "controller"
	// user is a number, so that the kubelet can tell that it is not root.
	user = "65532:65532"
)

func main() {
	if len(os.Args) != 5 {
		log.Fatal("usage: image PROGRAM NAME:TAG ARCHITECTURE OUTPUT.tar")
	}
	image, err := build(os.Args[1], os.Args[3])
	if err == nil {
		err = write(image, os.Args[2], os.Args[4])
	}
	if err != nil {
		log.Fatal(err)
	}
}

func build(program, architecture string) (v1.Image, error) {
	content, err := os.ReadFile(program)
	if err != nil {
		return nil, err
	}
	var files bytes.Buffer
	archive := tar.NewWriter(&files)
	headerErr := archive.WriteHeader(&tar.Header{Name: entrypoint, Mode: 0o555, Size: int64(len(content))})
	_, err = archive.Write(content)
	if err := errors.Join(headerErr, err, archive.Close()); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files.Bytes())), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	image := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err = mutate.ConfigFile(image, &v1.ConfigFile{
		OS: "linux", Architecture: architecture, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{User: user, Entrypoint: []string{"/" + entrypoint}},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

func write(image v1.Image, name, output string) (err error) {
	folder, err := os.MkdirTemp("", "image-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	path, err := layout.Write(folder, empty.Index)
	if err != nil {
		return err
	}
	if err := path.AppendImage(image, layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": name})); err != nil {
		return err
	}
	var whole bytes.Buffer
	archive := tar.NewWriter(&whole)
	if err := errors.Join(archive.AddFS(os.DirFS(folder)), archive.Close()); err != nil {
		return err
	}
	return os.WriteFile(output, whole.Bytes(), 0o644)
}
