package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ironpool-dev/ironpool/pkg/audit"
)

func (a *app) auditCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "audit (--image-id ID | --image-name OWNER/PATTERN)...",
		Short: "Check that every NodePool boots an approved image",
		Example: `  ironpool audit --image-id ami-0123456789abcdef0
  ironpool audit --image-name 'amazon/bottlerocket-aws-k8s-1.34-fips-x86_64-*'`,
	}
	var policy audit.Policy
	command.Flags().StringSliceVar(&policy.ImageIDs, "image-id", nil, "an approved AMI; may be repeated")
	names := command.Flags().StringArray("image-name", nil, "OWNER/PATTERN of approved AMIs; may be repeated")
	output := addFormat(command, "")
	command.Args = cobra.MatchAll(cobra.NoArgs, func(*cobra.Command, []string) error {
		for _, value := range *names {
			owner, pattern, found := strings.Cut(value, "/")
			if !found {
				return fmt.Errorf("--image-name %q is not OWNER/PATTERN", value)
			}
			policy.ImageNames = append(policy.ImageNames, audit.NamePattern{Pattern: pattern, Owner: owner})
		}
		if len(policy.ImageIDs)+len(policy.ImageNames) == 0 {
			return errors.New("name the approved images with --image-id or --image-name")
		}
		return policy.Validate()
	})
	command.RunE = withinTimeout(
		addTimeout(command, time.Minute),
		func(ctx context.Context, _ []string) error { return a.audit(ctx, policy, *output) },
	)
	return command
}

func (a *app) audit(ctx context.Context, policy audit.Policy, output format) error {
	config, err := a.config()
	if err != nil {
		return err
	}
	report, err := audit.Run(ctx, config, policy)
	if err != nil {
		return err
	}
	if len(report.Pools) == 0 {
		err = errors.New("the audit failed: the cluster has no NodePool")
	} else if !report.Passed() {
		err = errors.New("the audit failed")
	}
	if output != "" {
		return cmp.Or(a.print(output, struct {
			Passed bool `json:"passed"`
			audit.Report
		}{report.Passed(), report}), err)
	}
	for _, pool := range report.Pools {
		if len(pool.Findings) == 0 {
			a.result("pass  %s  %s", pool.Name, pool.NodeClass)
		}
		for _, finding := range pool.Findings {
			a.result("FAIL  %s  %s: %s", pool.Name, pool.NodeClass, finding)
		}
	}
	for _, node := range report.UncoveredNodes {
		a.result("not covered: node %s belongs to no pool", node)
	}
	return err
}
