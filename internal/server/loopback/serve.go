// Package loopback opens a cluster that lives in this process to other programs of the same user.
package loopback

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/cert"

	"github.com/ironpool-dev/ironpool/internal/server/access"
	"github.com/ironpool-dev/ironpool/internal/server/memserver"
)

// Serve passes requests to cluster until ctx ends. Meanwhile the file kubeconfig says how to reach it.
func Serve(ctx context.Context, cluster http.RoundTripper, kubeconfig string, serving func(address string)) error {
	certificates, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, []string{"localhost"})
	if err != nil {
		return fmt.Errorf("make a certificate: %w", err)
	}
	pair, err := tls.X509KeyPair(certificates, key)
	if err != nil {
		return fmt.Errorf("load the certificate: %w", err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	token, address := rand.Text(), "https://"+listener.Addr().String()
	server := &http.Server{
		Handler:           requireToken(token, proxyTo(cluster)),
		TLSConfig:         &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12},
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          clientsGoingAway,
	}
	stopped := make(chan error, 1)
	go func() { stopped <- server.ServeTLS(listener, "", "") }()

	remove, err := writeKubeconfig(kubeconfig, address, certificates, token)
	if err != nil {
		return errors.Join(err, server.Close())
	}
	serving(address)
	select {
	case <-ctx.Done():
	case err = <-stopped:
	}
	return errors.Join(err, remove(), server.Close())
}

// clientsGoingAway gets the server's and the proxy's complaints about connections, which the client is told of itself.
var clientsGoingAway = log.New(io.Discard, "", 0)

func proxyTo(cluster http.RoundTripper) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport: cluster,
		ErrorLog:  clientsGoingAway,
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			memserver.Fail(w, r, apierrors.NewServiceUnavailable(err.Error()))
		},
	}
}

// requireToken lets the kubeconfig's token in as the admin. The cluster refuses any other but a service account's.
func requireToken(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) == 1 {
			r.Header.Del("Authorization")
		} else {
			r = r.WithContext(access.FromStranger(r.Context()))
		}
		next.ServeHTTP(w, r)
	})
}
