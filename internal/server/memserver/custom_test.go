package memserver

import (
	"context"
	"net/http"
	"net/http/httptest"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apiserver/pkg/audit"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// lookups notes which function asks for the RequestInfo each time.
type lookups struct {
	context.Context //nolint:containedctx // it is one
	askers          []string
}

func (l *lookups) Value(key any) any {
	value := l.Context.Value(key)
	if _, isInfo := value.(*request.RequestInfo); isInfo {
		_, callers, _ := strings.Cut(string(debug.Stack()), "request.RequestInfoFrom(")
		l.askers = append(l.askers, strings.Split(callers, "\n")[2])
	}
	return value
}

func TestTheSecondLookupIsTheWaitGroups(t *testing.T) {
	server := New(Options{History: 1})
	defer server.Close()
	r := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/apis/karpenter.hypershift.openshift.io/v1beta1/openshiftnodepools", nil)
	info, err := Parse(r)
	require.NoError(t, err)
	pools, err := server.definitions.get("openshiftnodepools.karpenter.hypershift.openshift.io")
	require.NoError(t, err)

	ctx := &lookups{Context: request.WithRequestInfo(memstore.WithStore(audit.WithAuditContext(t.Context()), server.store), info)}
	answer := httptest.NewRecorder()
	pools.direct.ServeHTTP(answer, r.WithContext(ctx))
	require.Equal(t, http.StatusOK, answer.Code)
	require.Contains(t, ctx.askers[1], "ithWaitGroup", "uncounted lies to the wrong caller")
}
