package await

import (
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

// RetryStale repeats a read and write that another writer came between.
// It does not use client-go's retry.OnError, which in 0.36 returns nil for an error that wraps a context's.
func RetryStale(readAndWrite func() error) error {
	backoff := wait.Backoff{Steps: 30, Duration: 2 * time.Millisecond, Factor: 1.15, Jitter: 1}
	for {
		err := readAndWrite()
		isStale := apierrors.IsConflict(err) && !apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
		if !isStale || backoff.Steps <= 1 {
			return err
		}
		time.Sleep(backoff.Step())
	}
}
