package fakecluster_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

// line is one request of a script. Its body is YAML, and want is a pattern for the code, the warnings and the body of its answer.
type line struct{ user, verb, path, body, want string }

// play runs a script. A script that runs on the real server too shows that its expectations are right.
func play(t *testing.T, admin *rest.Config, script []line) {
	t.Helper()
	for _, l := range script {
		config := rest.CopyConfig(admin)
		config.Impersonate.UserName, config.WarningHandler = l.user, rest.NoWarnings{}
		client := kubernetes.NewForConfigOrDie(config).Discovery().RESTClient()
		ask := func() string {
			request := client.Verb(l.verb).SetHeader("Content-Type", runtime.ContentTypeJSON)
			if patchType, isPatch := map[string]types.PatchType{"MERGE": types.MergePatchType, "APPLY": types.ApplyPatchType, "JSON": types.JSONPatchType}[l.verb]; isPatch {
				request = client.Patch(patchType)
			}
			if l.body != "" {
				request.Body(testenv.Must(yaml.YAMLToJSON([]byte(l.body)))(t))
			}
			var code int
			result := request.RequestURI(l.path).MaxRetries(0).Do(t.Context()).StatusCode(&code)
			body, _ := result.Raw() // An error is in the body.
			return fmt.Sprintf("%d %v %s", code, result.Warnings(), body)
		}
		require.Regexp(t, "(?s)^"+l.want, ask(), "%+v", l)
		if admin.Transport == nil && l.verb != "GET" && strings.Contains(l.path, ".k8s.io/") {
			time.Sleep(time.Second) // The real server reads roles, webhooks and CRDs from caches.
		}
	}
}

// onBoth runs a test on the fake cluster, and with the tag realserver on a real server too.
func onBoth(t *testing.T, test func(*testing.T, *rest.Config)) {
	t.Parallel()
	t.Run("fake", func(t *testing.T) { test(t, fakecluster.Start(t, fakecluster.Options{}).Config()) })
	if testplane.HasReal {
		t.Run("real", func(t *testing.T) { test(t, testplane.StartReal(t).Config) })
	}
}

const (
	configMaps = "/api/v1/namespaces/default/configmaps"
	dryRun     = "?dryRun=All"
)

func yamlConfigMap(name, more string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, %s}}", name, more)
}
