package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
)

func TestNodePoolDemo(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	require.NoError(t, play(t.Context(), &out, controlplane.StartFake, nodePoolDemo))
	require.Regexp(t,
		`(?s)ready=true nodes=2.*refused: .*OpenshiftNodePool.*before: .* 9\.6.*ami-rhel9.*after: .* 10\.2.*ami-rhel10.*are gone`,
		out.String(),
	)
}

func TestBareMetalDemo(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	require.NoError(t, play(t.Context(), &out, controlplane.StartFake, bareMetalDemo))
	require.Regexp(t, `(?s)Running.*Stopped.*gone`, out.String())
}
