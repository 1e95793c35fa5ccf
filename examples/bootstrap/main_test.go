package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/ironpool-dev/ironpool/api/crds"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

func TestBootstrap(t *testing.T) {
	plane := testenv.Plane(t)
	controller := testenv.Must(plane.Build(t.Context(), "examples/nodepool"))(t)
	ctx, classes := testenv.Context(t), kubernetes.NewForConfigOrDie(plane.Config).SchedulingV1().PriorityClasses()
	var out strings.Builder
	again := func() string {
		out.Reset()
		require.NoError(t, run(ctx, &out, plane.Config))
		return out.String()
	}

	done := make(chan error)
	go func() { done <- run(ctx, &out, plane.Config) }()
	testenv.Eventually(t, func() error {
		_, err := classes.Get(ctx, priorityName, metav1.GetOptions{})
		return err
	})
	require.NoError(t, crds.Install(ctx, plane.Config, testenv.EC2NodeClassCRD(t)))
	require.NoError(t, plane.InstallKarpenterCRDs(ctx))
	require.NoError(t, plane.Run(controller, "--kubeconfig", plane.Kubeconfig))
	require.NoError(t, <-done)
	require.Regexp(t, `^(\S+ created\n){3}audit passed`, out.String())

	first := testenv.Must(classes.Get(ctx, priorityName, metav1.GetOptions{}))(t)
	require.Regexp(t, `^(\S+ unchanged\n){3}audit passed`, again())
	require.Equal(t, first, testenv.Must(classes.Get(ctx, priorityName, metav1.GetOptions{}))(t))

	for fields, replaced := range map[string]bool{"value: 5": true, "value: 100000, preemptionPolicy: Never": true, "value: 100000, globalDefault: true": false} {
		require.NoError(t, classes.Delete(ctx, priorityName, metav1.DeleteOptions{}))
		require.NoError(t, plane.Apply(ctx, "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: bootstrap-critical}, "+fields+"}"))
		before := testenv.Must(classes.Get(ctx, priorityName, metav1.GetOptions{}))(t)
		again()
		after := testenv.Must(classes.Get(ctx, priorityName, metav1.GetOptions{}))(t)
		require.Equal(t, replaced, before.UID != after.UID, fields)
		after.ObjectMeta = first.ObjectMeta
		require.Equal(t, first, after)
	}
}
