package loopback

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// largestKubeconfig is far above any that we write, so that a big file is refused unread.
const largestKubeconfig = 1 << 16

// sealed puts a checksum above a kubeconfig. With it, a file that someone has since edited is no longer ours.
func sealed(kubeconfig []byte) []byte {
	return fmt.Appendf(nil, "# Written by ironpool fake-cluster, sha256 %x\n%s", sha256.Sum256(kubeconfig), kubeconfig)
}

// readOurs returns nil if there is no such file, and an error if there is one that we did not write.
func readOurs(path string) ([]byte, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if info.Mode().IsRegular() && info.Size() <= largestKubeconfig {
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if _, kubeconfig, _ := bytes.Cut(content, []byte("\n")); bytes.Equal(content, sealed(kubeconfig)) {
			return content, nil
		}
	}
	return nil, fmt.Errorf("%s exists, and is not as ironpool fake-cluster wrote it: remove it, or name another file", path)
}

// writeKubeconfig makes the file appear whole, and readable by its owner alone.
func writeKubeconfig(path, address string, authority []byte, token string) (remove func() error, err error) {
	const name = "fake-cluster"
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: address, CertificateAuthorityData: authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
	if err != nil {
		return nil, err
	}
	content := sealed(kubeconfig)
	if err := place(path, content); err != nil {
		return nil, fmt.Errorf("write the kubeconfig: %w", err)
	}
	return func() error {
		if present, foreign := readOurs(path); foreign == nil && bytes.Equal(present, content) {
			return os.Remove(path)
		}
		return nil // someone has made it theirs
	}, nil
}

func place(path string, content []byte) error {
	stale, err := readOurs(path)
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".kubeconfig-")
	if err != nil {
		return err
	}
	_, err = draft.Write(content)
	if err = errors.Join(err, draft.Close()); err == nil && stale != nil {
		err = os.Remove(path)
	}
	if err == nil {
		err = os.Link(draft.Name(), path) // unlike a rename, it fails if a file has come meanwhile
	}
	return errors.Join(err, os.Remove(draft.Name()))
}
