package decision_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

type step = func(*world)

func asks(stream string) step { return func(w *world) { w.Pool.Spec.OSImageStream.Name = stream } }
func edits(w *world)          { w.Pool.Spec.Template.Metadata.Labels = map[string]string{"team": "blue"} }
func takesBack(w *world)      { w.Pool.Spec.Template.Metadata.Labels = nil }
func upgrades(w *world)       { w.Release.Version = "5.0.2" }
func optsOut(w *world)        { w.Pool.Annotations[karpenterv1beta1.AnnotationClassDecides] = "true" }
func hasNoRecord(w *world)    { delete(w.Pool.Annotations, decision.AnnotationRecord) }
func hasOwnImages(w *world)   { w.setImages("ours", "two") }
func losesOwnImages(w *world) { delete(w.configMaps, "ours/"+decision.BootImagesName) }
func losesNodePool(w *world)  { w.NodePool = nil }
func losesMachines(w *world)  { w.Claims, w.Nodes = nil, nil }

func listsConfigPools(list string) step {
	return func(w *world) { w.annotateBase(karpenterv1beta1.AnnotationMachineConfigPools, list) }
}

// isRestored leaves what a backup has: no status, no UID and no owner reference.
func isRestored(w *world) {
	w.Pool.UID, w.Pool.Status, w.NodePool.OwnerReferences = "second", karpenterv1beta1.OpenshiftNodePoolStatus{}, nil
}

// together makes several steps one, with no sync between them.
func together(steps ...step) step {
	return func(w *world) {
		for _, do := range steps {
			do(w)
		}
	}
}

func TestWhichNodesStay(t *testing.T) {
	azure := karpenterv1beta1.NodeClassReference{Group: karpenterv1beta1.GroupName, Kind: "OpenShiftAzureNodeClass", Name: "c"}
	clusterAPI := karpenterv1beta1.NodeClassReference{Group: "karpenter.cluster.x-k8s.io", Kind: "ClusterAPINodeClass", Name: "c"}
	const bothStreams = "rhel-9=worker,rhel-10=worker-10"
	for name, c := range map[string]struct {
		class karpenterv1beta1.NodeClassReference
		start step
		steps []step
		// stays is about the first node, and why is the last decision's.
		stays bool
		why   decision.Why
	}{
		"an edit":                              {plainClass, created, []step{edits}, false, decision.Edited},
		"a stream, where the class decides":    {plainClass, created, []step{asks("rhel-10")}, true, decision.Held},
		"a stream, on an unknown class":        {unknownClass, created, []step{asks("rhel-10")}, false, decision.NewStream},
		"a stream, on a derived class":         {baseClass, created, []step{asks("rhel-10")}, false, decision.NewStream},
		"a move whose request is removed":      {baseClass, created, []step{asks("rhel-10"), asks("")}, true, decision.NewStream},
		"a move that is set back":              {unknownClass, created, []step{asks("rhel-10"), asks("rhel-9")}, true, decision.NewStream},
		"an upgrade, on an unknown class":      {unknownClass, created, []step{upgrades}, false, decision.NewConfig},
		"an upgrade, after opting out":         {unknownClass, created, []step{optsOut, upgrades}, true, decision.Held},
		"an upgrade, on Azure":                 {azure, created, []step{upgrades}, true, decision.Held},
		"an upgrade, on Cluster API":           {clusterAPI, created, []step{upgrades}, true, decision.Held},
		"new boot images":                      {baseClass, created, []step{hasOwnImages}, false, decision.NewClass},
		"an adoption":                          {baseClass, adopted, []step{asks("")}, true, decision.Held},
		"an upgrade after an adoption":         {baseClass, adopted, []step{upgrades}, false, decision.NewClass},
		"an undo":                              {unknownClass, adopted, []step{edits, takesBack}, true, decision.Undone},
		"an undo after an upgrade":             {unknownClass, adopted, []step{upgrades, edits, takesBack}, false, decision.Edited},
		"the same, on a derived class":         {baseClass, adopted, []step{upgrades, edits, takesBack}, false, decision.Edited},
		"the same, where the class decides":    {plainClass, adopted, []step{upgrades, edits, takesBack}, true, decision.Undone},
		"a pool from git, and only its claims": {plainClass, adopted, []step{together(isRestored, hasNoRecord, losesNodePool)}, true, decision.Undone},
		"an undo of an earlier release":        {baseClass, adopted, []step{edits, together(hasNoRecord, takesBack)}, true, decision.Undone},
		"an annotation that comes back":        {baseClass, created, []step{listsConfigPools(""), listsConfigPools(bothStreams)}, true, decision.Unchanged},
		"a base that is one no longer":         {baseClass, created, []step{listsConfigPools("none")}, false, decision.NewClass},
		"boot images that come back":           {baseClass, together(hasOwnImages, created), []step{losesOwnImages, hasOwnImages}, true, decision.Unchanged},
		"a restore with no owner":              {baseClass, adopted, []step{isRestored}, true, decision.Held},
		"a restore of an earlier release":      {baseClass, created, []step{together(isRestored, hasNoRecord)}, true, decision.Unchanged},
		"a restore before all else":            {baseClass, adopted, []step{together(isRestored, losesNodePool, losesMachines), asks("rhel-9")}, true, decision.Held},
		"a restore, then an undo":              {plainClass, adopted, []step{edits, together(isRestored, losesNodePool), takesBack}, true, decision.Undone},
		"an unknown class, restored too soon":  {unknownClass, adopted, []step{together(isRestored, losesNodePool, losesMachines)}, true, decision.Held},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.class)
			c.start(w)
			launchedFrom := w.NodePool.Hash()
			var last decision.Decision
			for _, do := range c.steps {
				do(w)
				last = w.sync()
			}
			require.Nil(t, last.Blocked)
			require.Equal(t, c.why, last.Why)
			require.Equal(t, c.stays, w.NodePool.Hash() == launchedFrom)
			require.Equal(t, last.Next, w.sync().Next, "a second sync changes nothing")
		})
	}
}

func TestWhatBlocksAPool(t *testing.T) {
	strangers := func(w *world) {
		w.NodePool.OwnerReferences = nil
		w.NodePool.Spec.Template.Labels = map[string]string{"a": "stranger's"}
	}
	for cause, c := range map[string]struct {
		do     step
		reason string
	}{
		`or set it to "none"`:            {listsConfigPools(""), karpenterv1beta1.ReasonValidationFailed},
		"boot-images: cluster":           {losesOwnImages, karpenterv1beta1.ReasonValidationFailed},
		"names no MachineConfigPool for": {listsConfigPools("rhel-10=worker-10"), karpenterv1beta1.ReasonValidationFailed},
		"is on rhel-10":                  {listsConfigPools("rhel-9=worker-10"), karpenterv1beta1.ReasonValidationFailed},
		"streams are off":                {func(w *world) { w.Release.Version = "" }, karpenterv1beta1.ReasonValidationFailed},
		"to adopt it":                    {together(isRestored, strangers), karpenterv1beta1.ReasonNameConflict},
		"hosted cluster":                 {func(w *world) { w.NodePool, w.hosted = nil, true }, karpenterv1beta1.ReasonNodePoolDeleted},
		"is damaged":                     {func(w *world) { w.Pool.Annotations[decision.AnnotationRecord] = "{" }, karpenterv1beta1.ReasonUnreadable},
	} {
		t.Run(cause, func(t *testing.T) {
			w := newWorld(t, baseClass)
			hasOwnImages(w)
			created(w)
			c.do(w)
			blocked := w.sync().Blocked
			require.NotNil(t, blocked)
			require.Equal(t, c.reason, blocked.Reason)
			require.ErrorContains(t, blocked, cause)
		})
	}
}

func TestSwitchingToTheClustersImagesOnPurpose(t *testing.T) {
	w := newWorld(t, baseClass)
	together(hasOwnImages, created, losesOwnImages)(w)
	w.annotateBase(karpenterv1beta1.AnnotationBootImages, "cluster")
	require.Contains(t, fmt.Sprint(w.sync().Class), "ami-9one")
}

func TestAPoolOfFormat2KeepsItsLastStream(t *testing.T) {
	w := newWorld(t, unknownClass)
	asks("")(w)
	w.Pool.Annotations["karpenter.hypershift.openshift.io/last-os-stream"] = "rhel-9"
	require.Equal(t, "rhel-9", w.sync().Record.Stream)
}

// Every later release must read this text.
func TestAStoredRecordOpensWhole(t *testing.T) {
	const stored = `{"name":"p","uid":"u","awaitsNodes":true,"running":"rhel-9","release":"5.0.1","stream":"rhel-10","ownBootImages":true,` +
		`"templates":[{"hash":"1","stream":"rhel-10","configHash":"c","class":"base-rhel-10-00000000","pullSecret":"true","empty":["taints"]},` +
		`{"hash":"2","beforeUpgrade":true}]}`
	require.JSONEq(t, stored, string(testenv.Must(json.Marshal(testenv.Decode[decision.Record](t, stored)))(t)))
}

func TestACopyUnderAnotherNameStartsAnew(t *testing.T) {
	w := newWorld(t, baseClass)
	together(adopted, isRestored, losesNodePool, losesMachines)(w)
	w.Pool.Name = "copy"
	require.Equal(t, decision.New, w.sync().Why)
}

func TestAnAzureClassIsTranslated(t *testing.T) {
	w := newWorld(t, karpenterv1beta1.NodeClassReference{Group: karpenterv1beta1.GroupName, Kind: "OpenShiftAzureNodeClass", Name: "c"})
	want := &karpv1.NodeClassReference{Group: "karpenter.azure.com", Kind: "AKSNodeClass", Name: "c"}
	require.Equal(t, want, w.sync().Next.Spec.Template.Spec.NodeClassRef)
}

func TestAnUndoThatLiftsABudgetWaitsForKarpenter(t *testing.T) {
	w := newWorld(t, plainClass)
	w.Pool.Spec.Disruption.Budgets = []karpenterv1beta1.Budget{{Nodes: "0"}}
	together(created, edits)(w)
	w.sync()
	w.Claims[0].StatusConditions().SetTrueWithReason(karpv1.ConditionTypeDrifted, "NodePoolDrifted", "")

	takesBack(w)
	w.Pool.Spec.Disruption.Budgets[0].Nodes = "100%"
	for range 2 {
		w.sync()
		require.Equal(t, "0", w.NodePool.Spec.Disruption.Budgets[0].Nodes)
	}
	w.Claims[0].Status.Conditions, w.HadWrongMarks = nil, true
	require.False(t, w.sync().HasWrongMarks)
	require.Equal(t, "0", w.NodePool.Spec.Disruption.Budgets[0].Nodes)
	w.HadWrongMarks = false
	w.sync()
	require.Equal(t, "100%", w.NodePool.Spec.Disruption.Budgets[0].Nodes)
}

func TestConditionsSayWhatIsNotKnown(t *testing.T) {
	w := newWorld(t, unknownClass)
	w.sync()
	valid := meta.FindStatusCondition(w.Pool.Status.Conditions, karpenterv1beta1.ConditionValidMachineConfig)
	require.Contains(t, valid.Message, karpenterv1beta1.AnnotationClassDecides)

	w = newWorld(t, baseClass)
	w.sync()
	w.launch().StatusConditions().SetTrue(karpv1.ConditionTypeLaunched)
	w.Nodes = nil
	ready := func(after time.Duration) *metav1.Condition {
		outcome := decision.Outcome{Pool: w.Pool, Decision: w.sync(), Stored: w.NodePool, Now: time.Now().Add(after)}
		return meta.FindStatusCondition(outcome.Status().Conditions, karpenterv1beta1.ConditionReady)
	}
	require.NotEqual(t, metav1.ConditionFalse, ready(0).Status)
	require.Equal(t, karpenterv1beta1.ReasonNodesNotRegistering, ready(time.Hour).Reason)
	require.Contains(t, ready(time.Hour).Message, "nothing approves their certificates")
}
