package strictfake

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// watchUntilDone stops a watch when its context ends. The generated fakes drop the context, so each
// kind's client is wrapped. A watch that a test's own reactor returned is left to that test.
func watchUntilDone(
	ctx context.Context,
	options metav1.ListOptions,
	start func(context.Context, metav1.ListOptions) (watch.Interface, error),
) (watch.Interface, error) {
	watcher, err := start(ctx, options)
	if served, ours := watcher.(*watch.StreamWatcher); ours {
		context.AfterFunc(ctx, served.Stop)
	}
	return watcher, err
}
