package plan

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/fleet/disruption"
	"github.com/ironpool-dev/ironpool/internal/fleet/drift"
)

// class is for the AWS provider's class, and for HyperShift's that is rendered into one.
func (p *planner) class(ctx context.Context, s *step) error {
	users, err := p.usersOfClass(s.key())
	if err != nil || len(users) == 0 {
		return err
	}
	var edit drift.ClassEdit
	if !s.isNew() {
		if edit, err = drift.BetweenClasses(s.stored, s.applied); err != nil {
			return err
		}
	}
	return p.replaceUsers(s, users, func(u user) (verdictOn, error) {
		var unsure []string
		if s.isNew() {
			unsure = []string{"spec"} // A pool that has waited for this class goes on, and its nodes were launched from another.
		}
		reaching := edit
		if u.isDerived() {
			// Only the controller can tell whether the other ConfigMap has other images.
			reaching, unsure = edit.Without(decision.BootFields()...), append(unsure, s.changed("metadata.annotations."+karpenterv1beta1.AnnotationBootImages)...)
		}
		if annotations := s.changed("metadata.annotations." + karpenterv1beta1.GroupName); len(annotations) > 0 {
			moves, err := p.getsNewTemplate(ctx, u)
			if moves || err != nil {
				return everyClaim(drift.IsReplaced, annotations), err
			}
		}
		return func(claim *karpv1.NodeClaim) (drift.Verdict, []string) {
			if verdict, causes := reaching.Judge(claim); verdict != drift.Stays || len(unsure) == 0 {
				return verdict, causes
			}
			return drift.MayBeReplaced, unsure
		}, nil
	})
}

// replaceRedecided is for an object that a blocked pool may have been waiting for.
func (p *planner) replaceRedecided(ctx context.Context, s *step) error {
	users, err := p.users()
	if err != nil || len(s.causes("spec")) == 0 {
		return err
	}
	return p.replaceUsers(s, users, func(u user) (verdictOn, error) {
		if changes, err := p.getsNewTemplate(ctx, u); !changes {
			return everyClaim(drift.Stays, nil), err
		}
		return everyClaim(drift.MayBeReplaced, s.causes("spec")), nil
	})
}

func configCauses(s *step) []string { return s.causes("data.config", "binaryData.config") }
func imageCauses(s *step) []string  { return s.causes("data.stream", "data.releaseVersion") }

// configMap is for the two kinds that the controller reads: a pool's config, and the boot images.
func (p *planner) configMap(ctx context.Context, s *step) error {
	if len(configCauses(s))+len(imageCauses(s)) == 0 {
		return nil
	}
	users, err := p.usersOfConfigMap(s.key())
	if err != nil {
		return err
	}
	return p.replaceUsers(s, users, func(u user) (verdictOn, error) {
		if s.Name == decision.BootImagesName && u.isDerived() {
			return everyClaim(drift.MayBeReplaced, imageCauses(s)), nil
		}
		decided, err := p.decide(ctx, u.pool, u.nodePool)
		switch {
		case err != nil:
			return nil, err
		case decided.Blocked != nil:
			s.fail(fmt.Errorf("the pool %s would not be valid: %w", u.pool.Name, decided.Blocked))
		case decided.Decider != decision.TokenDecides && len(configCauses(s)) > 0:
			s.fail(errReachesNoNode(u.pool.Name))
		case decided.Why != decision.Edited && decided.Next.Hash() != u.nodePool.Hash():
			return everyClaim(drift.IsReplaced, configCauses(s)), nil
		}
		return everyClaim(drift.Stays, nil), nil
	})
}

func errReachesNoNode(pool string) error {
	return fmt.Errorf("the config of the pool %s would reach no node, since its class's user data decides what boots: make the change there", pool)
}

// secret is quiet about one that no pool or order names.
func (p *planner) secret(ctx context.Context, s *step) error {
	if len(s.causes("data", "stringData")) == 0 {
		return nil
	}
	if isStub(s.key()) {
		pools, err := p.dependentsOf(ctx, s.key())
		s.NotJudged = s.NotJudged || len(pools) > 0
		return err
	}
	ofData, ofHub, err := p.ordersNaming(ctx, s.key())
	if len(ofData) > 0 && !s.isNew() {
		s.note("an edit of the user data is held, until the provisionTrigger of %s is raised", strings.Join(ofData, ", "))
	}
	if len(ofHub) > 0 {
		s.NotJudged = true
		s.note("it is the record of the hub of %s, and a plan cannot tell where it leads", strings.Join(ofHub, ", "))
	}
	return err
}

// verdictOn says whether a claim is replaced, and for which fields.
type verdictOn func(*karpv1.NodeClaim) (drift.Verdict, []string)

// everyClaim spares them all if there is no cause.
func everyClaim(verdict drift.Verdict, causes []string) verdictOn {
	if len(causes) == 0 {
		verdict = drift.Stays
	}
	return func(*karpv1.NodeClaim) (drift.Verdict, []string) { return verdict, causes }
}

// replaceUsers adds the claims of some users that a change replaces, or may replace.
func (p *planner) replaceUsers(s *step, users []user, judgeOf func(user) (verdictOn, error)) error {
	for _, u := range users {
		judge, judgeErr := judgeOf(u)
		all, claimsErr := p.claims()
		if err := errors.Join(judgeErr, claimsErr); err != nil {
			return err
		}
		claims, byVerdict, causes := drift.Staying(all[u.nodePool.Name]), map[drift.Verdict][]*karpv1.NodeClaim{}, sets.New[string]()
		for _, claim := range claims {
			verdict, fields := judge(claim)
			byVerdict[verdict] = append(byVerdict[verdict], claim)
			causes.Insert(fields...)
		}
		for _, verdict := range []drift.Verdict{drift.IsReplaced, drift.MayBeReplaced} {
			replaced := byVerdict[verdict]
			if len(replaced) == 0 {
				continue
			}
			pace := disruption.Pool{NodePool: u.nodePool, Claims: claims}.Pace(replaced)
			s.add(Detail{
				Effect: ReplacesNodes, Count: len(replaced), May: verdict == drift.MayBeReplaced, Pools: []string{u.nodePool.Name},
				NodeClaims: namesOf(replaced), Fields: sets.List(causes),
				Summary: fmt.Sprintf("%s %d of %d nodes of %s, %s", verbFor(verdict), len(replaced), len(claims), u.nodePool.Name, pace.Text),
			})
		}
	}
	return nil
}

func verbFor(verdict drift.Verdict) string {
	if verdict == drift.MayBeReplaced {
		return "may replace"
	}
	return "replaces"
}
