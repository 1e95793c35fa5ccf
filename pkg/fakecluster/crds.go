package fakecluster

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/utils/lru"

	"github.com/ironpool-dev/ironpool/internal/server/memserver"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

// establishedBefore has the memserver.Established of earlier clusters, by the fingerprint of what they were given.
// To read, check and establish a large CRD takes most of a second.
var establishedBefore = lru.New(32)

// newServer returns a server that has the CRDs of the options, and nothing else of them.
func newServer(options Options) (*memserver.Server, error) {
	if i := slices.Index(options.CRDs, nil); i >= 0 {
		return nil, fmt.Errorf("CRD %d is nil", i)
	}
	serverOptions := memserver.Options{History: history, WebhookHandler: options.WebhookHandler}
	// Files that have no fingerprint are read all the same, which reports what is wrong with them.
	key, unprintable := fingerprint(options)
	if known, isKnown := establishedBefore.Get(key); isKnown && unprintable == nil {
		serverOptions.Established = known.(memserver.Established)
		return memserver.New(serverOptions), nil
	}

	fromFiles, err := manifest.Reader{}.CRDs(options.CRDPaths...)
	if err != nil {
		return nil, err
	}
	all := slices.Concat(options.CRDs, fromFiles)
	for _, crd := range all {
		serverOptions.Without = append(serverOptions.Without, crd.Name)
	}
	server := memserver.New(serverOptions)
	for _, crd := range all {
		if err := server.Install(context.Background(), crd); err != nil {
			server.Close()
			return nil, inItsFile(options.CRDPaths, crd.Name, err)
		}
	}
	established, err := server.Established()
	if err != nil {
		server.Close()
		return nil, err
	}
	if unprintable == nil {
		establishedBefore.Add(key, established)
	}
	return server, nil
}

// inItsFile adds to an error about a CRD the place where that is written, if it is in a file.
func inItsFile(paths []string, name string, cause error) error {
	documents, err := manifest.Reader{}.Read(paths...)
	for _, document := range documents {
		if document.Object.GetName() == name && document.Object.GetKind() == "CustomResourceDefinition" {
			return document.ErrorAt("", cause)
		}
	}
	return errors.Join(cause, err)
}

// fingerprint goes by the bytes of every file at the paths, so an edit between two clusters is seen.
func fingerprint(options Options) (string, error) {
	hash := sha256.New()
	add := func(name string, content []byte, err error) error {
		hash.Write(fmt.Appendf(nil, "%q %d ", name, len(content)))
		hash.Write(content)
		return err
	}
	for _, crd := range options.CRDs {
		content, err := crd.Marshal()
		if err := add("", content, err); err != nil {
			return "", err
		}
	}
	for _, root := range options.CRDPaths {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 64<<20 {
				return errors.Join(err, errors.New("it is no ordinary file"))
			}
			content, err := os.ReadFile(path)
			return add(root+" "+path, content, err)
		})
		if err != nil {
			return "", err
		}
	}
	return string(hash.Sum(nil)), nil
}
