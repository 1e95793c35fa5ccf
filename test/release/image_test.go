//go:build realserver && images

package release

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/ironpool-dev/ironpool/api/crds"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

func untar(t *testing.T, in io.Reader) map[string][]byte {
	t.Helper()
	files := map[string][]byte{}
	for archive := tar.NewReader(in); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		require.NoError(t, err)
		files[header.Name] = testenv.Must(io.ReadAll(archive))(t)
	}
}

type descriptor struct{ Digest string }

// unpack checks an archive, and returns the path of its program.
func unpack(t *testing.T, archive string) string {
	t.Helper()
	files := untar(t, bytes.NewReader(testenv.Must(os.ReadFile(archive))(t)))
	require.Contains(t, files, "oci-layout")
	blob := func(d descriptor) []byte {
		content := files["blobs/"+strings.Replace(d.Digest, ":", "/", 1)]
		require.Equal(t, d.Digest, fmt.Sprintf("sha256:%x", sha256.Sum256(content)))
		return content
	}
	var index struct{ Manifests []descriptor }
	require.NoError(t, json.Unmarshal(files["index.json"], &index))
	var image struct {
		Config descriptor
		Layers []descriptor
	}
	require.NoError(t, json.Unmarshal(blob(index.Manifests[0]), &image))
	var settings struct {
		Config struct {
			User       string
			Entrypoint []string
		}
	}
	require.NoError(t, json.Unmarshal(blob(image.Config), &settings))
	require.Regexp(t, `^[1-9]\d*:`, settings.Config.User)
	require.Len(t, image.Layers, 1)

	program := untar(t, testenv.Must(gzip.NewReader(bytes.NewReader(blob(image.Layers[0]))))(t))[settings.Config.Entrypoint[0][1:]]
	require.Nil(t,
		testenv.Must(elf.NewFile(bytes.NewReader(program)))(t).Section(".interp"),
		"the image has no loader, so the program must be static",
	)
	path := filepath.Join(t.TempDir(), filepath.Base(archive))
	require.NoError(t, os.WriteFile(path, program, 0o700))
	return path
}

// deploy applies an example's deploy.yaml, and runs the image's program as its Deployment would.
func deploy(t *testing.T, plane *controlplane.Plane, images, name string) {
	t.Helper()
	require.NoError(t, plane.ApplyFile(t.Context(), "examples/"+name+"/deploy.yaml"))
	deployments := kubernetes.NewForConfigOrDie(plane.Config).AppsV1().Deployments("ironpool")
	pod := testenv.Must(deployments.Get(t.Context(), "ironpool-"+name, metav1.GetOptions{}))(t).Spec.Template.Spec
	_, kubeconfig, err := plane.User("system:serviceaccount:ironpool:" + pod.ServiceAccountName)
	require.NoError(t, err)

	// These stand for the pod's account and network.
	address := testenv.FreeAddress(t)
	args := slices.Concat(pod.Containers[0].Args, []string{
		"--kubeconfig",
		kubeconfig,
		"--namespace",
		"ironpool",
		"--health-address",
		address,
	})
	require.NoError(t, plane.Run(unpack(t, filepath.Join(images, "ironpool-"+name+".tar")), args...))
	testenv.AwaitProbe(t, address, http.StatusOK, "ok")
}

func TestImagesRunUnderTheShippedRightsAndArguments(t *testing.T) {
	images := t.TempDir()
	out, err := exec.CommandContext(t.Context(), "../../hack/image.sh", images, "test").CombinedOutput()
	require.NoError(t, err, "%s", out)
	plane, ctx := testplane.StartReal(t), testenv.Context(t)
	require.NoError(t, errors.Join(crds.Install(ctx, plane.Config), plane.InstallKarpenterCRDs(ctx)))

	deploy(t, plane, images, "nodepool")
	pools := versioned.NewForConfigOrDie(plane.Config).KarpenterV1beta1().OpenshiftNodePools()
	testenv.Must(pools.Create(ctx, fixture.Pool("p"), metav1.CreateOptions{}))(t)
	testenv.Eventually(t, func() error {
		_, err := testenv.Must(karpenter.NewForConfig(plane.Config))(t).NodePools().Get(ctx, "p", metav1.GetOptions{})
		return err
	})

	deploy(t, plane, images, "baremetal")
	require.NoError(t, plane.Apply(ctx, testenv.Must(plane.BecomeHub(ctx, "east"))(t)))
	require.NoError(t, plane.ApplyFile(ctx, "examples/baremetal/sample.yaml"))
	testenv.Eventually(t, func() error {
		instances := versioned.NewForConfigOrDie(plane.Config).OsacV1alpha1().BareMetalInstances("hosts")
		return testenv.Want(len(testenv.Must(instances.List(ctx, metav1.ListOptions{}))(t).Items), 1)
	})
}
