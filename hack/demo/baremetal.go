package main

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

func bareMetalDemo(ctx context.Context, s *stage) error {
	s.step("Starting a front cluster, a hub with a stand-in for its operator, and the fulfilment controller.")
	front, err := s.plane(ctx)
	if err != nil {
		return err
	}
	hub, err := s.plane(ctx)
	if err != nil {
		return err
	}
	if err := runExample(ctx, front, "baremetal"); err != nil {
		return err
	}
	record, err := hub.BecomeHub(ctx, "east")
	if err != nil {
		return err
	}
	if _, err := hub.StartHubOperator(simulate.HubOptions{Step: 500 * time.Millisecond}); err != nil {
		return err
	}
	if err := front.Apply(ctx, record); err != nil {
		return err
	}

	orders := dynamic.NewForConfigOrDie(front.Config).
		Resource(schema.GroupVersionResource{Group: "fulfillment.ironpool.dev", Version: "v1alpha1", Resource: "orders"}).Namespace("ironpool")
	look := func() (string, error) {
		order, err := orders.Get(ctx, "database", metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			return "gone", nil
		}
		if err != nil {
			return "", err
		}
		state, found, err := unstructured.NestedString(order.Object, "status", "state")
		if !found {
			state = "ordered"
		}
		return state, err
	}
	for _, scene := range []struct {
		title, until string
		act          func() error
	}{
		{"Placing an order.", "Running", func() error { return front.ApplyFile(ctx, "examples/baremetal/sample.yaml") }},
		{"Halting it.", "Stopped", func() error {
			_, err := orders.Patch(ctx, "database", types.MergePatchType, []byte(`{"spec":{"runStrategy":"Halted"}}`), metav1.PatchOptions{})
			return err
		}},
		{"Deleting it.", "gone", func() error { return orders.Delete(ctx, "database", metav1.DeleteOptions{}) }},
	} {
		s.step(scene.title)
		if err := scene.act(); err != nil {
			return err
		}
		if err := s.follow(ctx, func() (string, bool, error) {
			state, err := look()
			return state, state == scene.until, err
		}); err != nil {
			return err
		}
	}
	return nil
}
