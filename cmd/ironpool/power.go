package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ironpool-dev/ironpool"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
)

func (a *app) powerCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "power on|off|restart INSTANCE",
		Short:   "Switch a bare metal host on or off, or restart it",
		Example: "  ironpool power restart database --wait",
	}
	command.ValidArgsFunction = a.completePower
	wait := command.Flags().Bool("wait", false, "wait until the hub has done it")
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 2 || !slices.Contains([]string{"on", "off", "restart"}, args[0]) {
			return errors.New("say on, off or restart, and name one instance")
		}
		return nil
	}
	command.RunE = withinTimeout(addTimeout(command, 15*time.Minute), func(ctx context.Context, args []string) error {
		return a.power(ctx, args[0], strings.TrimPrefix(args[1], "instance/"), *wait)
	})
	return command
}

func (a *app) power(ctx context.Context, action, name string, wait bool) error {
	config, err := a.config()
	if err != nil {
		return err
	}
	namespace, _, namespaceErr := a.cluster.ToRawKubeConfigLoader().Namespace()
	cs, clientErr := ironpool.NewForConfig(config)
	if err := cmp.Or(namespaceErr, clientErr); err != nil {
		return err
	}
	ask, state := baremetal.Restart, baremetal.StateRunning
	switch action {
	case "on":
		ask = baremetal.PowerOn
	case "off":
		ask, state = baremetal.PowerOff, baremetal.StateStopped
	}
	instances := cs.OsacV1alpha1().BareMetalInstances(namespace)
	if _, err := ask(ctx, instances, name, metav1.PatchOptions{FieldManager: "ironpool-power"}); err != nil {
		return err
	}
	a.result("%s/%s/%s power %s requested", kinds.BareMetalInstance, namespace, name, action)
	if wait {
		_, err = baremetal.WaitState(ctx, instances, name, state)
	}
	return err
}
