// Package fakemanager runs a controller-runtime manager on a fake cluster. It is apart from fakecluster, which links no controller-runtime.
package fakemanager

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/conversion"

	"github.com/ironpool-dev/ironpool/internal/server/webhooks"
	"github.com/ironpool-dev/ironpool/pkg/operator"
)

// New is operator.NewManager for a config of a fake cluster. The manager opens no socket, so it works in a synctest bubble,
// and its controllers may have the names of an earlier manager's.
//
// The cluster calls the webhooks that are registered with the manager, wherever a webhook configuration has their paths.
// It also has the manager convert each kind that is convertible in options.Scheme.
func New(config *rest.Config, options manager.Options) (manager.Manager, error) {
	offer := &webhooks.Offer{Mux: http.NewServeMux()}
	options.WebhookServer = unplugged{webhook.NewServer(webhook.Options{WebhookMux: offer.Mux})}
	options.Metrics.BindAddress, options.HealthProbeBindAddress, options.PprofBindAddress = "0", "", ""
	options.Controller.SkipNameValidation = new(true)
	options.LeaderElectionNamespace = cmp.Or(options.LeaderElectionNamespace, metav1.NamespaceDefault)
	made, err := operator.NewManager(config, options)
	if err != nil {
		return nil, err
	}
	if offer.Converts, err = convertibleIn(made.GetScheme()); err != nil {
		return nil, fmt.Errorf("fakemanager: %w", err)
	}
	if err := offer.Send(config); err != nil {
		return nil, fmt.Errorf("fakemanager: %w", err)
	}
	return made, nil
}

// Controller returns what shake takes for one. Each start has a new manager, to which setup adds the controllers and the webhooks.
func Controller(options manager.Options, setup func(manager.Manager) error) func(context.Context, *rest.Config) error {
	return func(ctx context.Context, config *rest.Config) error {
		made, err := New(config, options)
		if err != nil {
			return err
		}
		if err := setup(made); err != nil {
			return err
		}
		return made.Start(ctx)
	}
}

// convertibleIn returns the kinds that have a hub.
func convertibleIn(scheme *runtime.Scheme) (kinds []schema.GroupKind, err error) {
	for kind, goType := range scheme.AllKnownTypes() {
		hub, isHub := reflect.New(goType).Interface().(interface {
			runtime.Object
			Hub()
		})
		if !isHub {
			continue
		}
		isConvertible, err := conversion.IsConvertible(scheme, hub)
		if err != nil {
			return nil, err
		}
		if isConvertible {
			kinds = append(kinds, kind.GroupKind())
		}
	}
	return kinds, nil
}

// unplugged is a webhook server that listens nowhere.
type unplugged struct{ webhook.Server }

func (unplugged) Start(ctx context.Context) error {
	<-ctx.Done()
	return nil
}

func (unplugged) StartedChecker() healthz.Checker { return healthz.Ping }
