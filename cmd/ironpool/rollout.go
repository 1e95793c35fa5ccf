package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/rollout"
)

func (a *app) rolloutCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "rollout POOL",
		Short: "Follow the replacement of a pool's outdated nodes, and verify it",
		Example: `  ironpool apply -f pool.yaml && ironpool rollout general
  ironpool rollout general --require-newer --pods shop/app=web`,
	}
	options := rollout.Options{FailIfBlocked: true, Progress: func(progress rollout.Progress) { a.progress("%s", progress) }}
	command.Flags().DurationVar(&options.DriftTimeout, "drift-timeout", 30*time.Second, "fail if no node is outdated after this long")
	command.Flags().BoolVar(&options.CheckVersions, "check-versions", false, "fail if a node's RHCOS version cannot be read")
	command.Flags().BoolVar(&options.RequireNewer, "require-newer", false, "fail unless the new nodes run a newer RHCOS version")
	pods := command.Flags().StringArray("pods", nil, "NAMESPACE/SELECTOR of pods that must be Running on the new nodes; may be repeated")
	output := addFormat(command, "")
	command.Args = cobra.MatchAll(cobra.ExactArgs(1), func(*cobra.Command, []string) error {
		if options.DriftTimeout <= 0 {
			return errors.New("--drift-timeout must be over 0")
		}
		for _, value := range *pods {
			namespace, selector, _ := strings.Cut(value, "/")
			if namespace == "" || selector == "" {
				return fmt.Errorf("--pods %q is not NAMESPACE/SELECTOR", value)
			}
			if _, err := labels.Parse(selector); err != nil {
				return fmt.Errorf("--pods %q: %w", value, err)
			}
			options.Pods = append(options.Pods, rollout.Pods{Namespace: namespace, LabelSelector: selector})
		}
		return nil
	})
	command.ValidArgsFunction = a.completePool
	command.RunE = withinTimeout(
		addTimeout(command, time.Hour),
		func(ctx context.Context, args []string) error { return a.rollout(ctx, args[0], options, *output) },
	)
	return command
}

func (a *app) rollout(ctx context.Context, pool string, options rollout.Options, output format) error {
	config, err := a.config()
	if err != nil {
		return err
	}
	karpenterClient, karpenterErr := karpenter.NewForConfig(config)
	core, coreErr := corev1client.NewForConfig(config)
	if err := cmp.Or(karpenterErr, coreErr); err != nil {
		return err
	}
	clients := rollout.Clients{Karpenter: karpenterClient, Core: core}
	a.progress("looking for outdated nodes in %s", pool)
	snapshot, err := rollout.RecordOutdated(ctx, clients, pool, options)
	if err != nil {
		return err
	}
	report, err := rollout.Wait(ctx, clients, snapshot, options)
	if output != "" {
		return errors.Join(err, a.print(output, report))
	}
	for _, node := range report.Before {
		a.result("before  %s  %s", node.Name, node.OSImage)
	}
	for _, node := range report.After {
		a.result("after   %s  %s", node.Name, node.OSImage)
	}
	return err
}
