package shake

import (
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ironpool-dev/ironpool/internal/server/memserver"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// A request takes this long on the bubble's clock. Meanwhile every cache catches up, unless it is made to lag.
const (
	readLatency  = 2 * time.Millisecond
	writeLatency = 10 * time.Millisecond
	// Each further change of one object takes longer, up to this. So a loop that lasts only as long as a lag is short.
	maxLatency = 200 * time.Millisecond
)

// process is the transport of one start of the controller.
type process struct {
	*controller
	isDead func() error
	// hasStarted is told of each request, and lets the other runs go on.
	hasStarted func()
	// snapshot, unless it is 0, is the revision that each first list is answered from. listed has those that have been.
	snapshot int64
	listed   sync.Map
}

func (p *process) RoundTrip(request *http.Request) (*http.Response, error) {
	asked, err := memserver.Parse(request)
	// A dead process may still fill its caches, since a manager does not end until they are full.
	if err == nil && asked.IsResourceRequest && asked.Verb != "list" && asked.Verb != "watch" {
		err = p.isDead()
	}
	if err != nil {
		if request.Body != nil {
			err = errors.Join(err, request.Body.Close())
		}
		return nil, err
	}
	transport := p.config.Transport
	if p.isUnlimited.Load() {
		transport = p.unlimited.Transport
	}
	// Clients discover the API under a lock, so that takes no time.
	if !asked.IsResourceRequest || isRoutine(schema.GroupResource{Group: asked.APIGroup, Resource: asked.Resource}) {
		return transport.RoundTrip(request)
	}
	p.hasStarted()
	p.run.pulse.stir()
	p.countRequest(request)
	if asked.Verb == "list" || asked.Verb == "watch" {
		request = p.fromSnapshot(request, asked.Verb)
	}

	var mu sync.Mutex
	var made []memstore.Change
	response, err := transport.RoundTrip(request.WithContext(memstore.OnChange(request.Context(), func(change memstore.Change) {
		mu.Lock()
		defer mu.Unlock()
		made = append(made, change)
	})))
	if asked.Verb == "watch" && err == nil {
		response.Body = stirring{response.Body, &p.run.pulse}
	}
	latency := readLatency
	mu.Lock()
	defer mu.Unlock()
	for _, change := range made {
		latency = min(maxLatency, writeLatency*time.Duration(p.countChange(request, change)))
	}
	if p.run.hasLatency && asked.Verb != "watch" {
		p.run.delayed.Add(1)
		time.Sleep(latency)
		p.noteReply()
		p.run.delayed.Add(-1)
	}
	return response, err
}

// stirring is the body of a watch.
type stirring struct {
	io.ReadCloser
	pulse *pulse
}

func (s stirring) Read(into []byte) (int, error) {
	defer s.pulse.stir()
	return s.ReadCloser.Read(into)
}

// fromSnapshot plays a server that is far behind. Such a server may answer from its past only a list of "any version".
// It refuses streaming lists, which are always current, so an informer falls back on such a list.
func (p *process) fromSnapshot(request *http.Request, verb string) *http.Request {
	if _, isListed := p.listed.Load(request.URL.Path); p.snapshot == 0 || isListed {
		return request
	}
	query := request.URL.Query()
	switch {
	case query.Get("sendInitialEvents") == "true":
		query.Del("resourceVersionMatch") // That makes it invalid, as it is on a server that lacks the feature.
	case verb == "list" && query.Get("resourceVersion") == "0":
		p.listed.Store(request.URL.Path, true)
		query.Set("resourceVersion", strconv.FormatInt(p.snapshot, 10))
		query.Set("resourceVersionMatch", string(metav1.ResourceVersionMatchExact))
		query.Del("limit")
	}
	request = request.Clone(request.Context())
	request.URL.RawQuery = query.Encode()
	return request
}
