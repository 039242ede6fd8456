package proxy

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/client-go/util/keyutil"

	"github.com/syncgov/syncgov/internal/pki"
)

const (
	// authorityFile holds the CA's certificate and its key, so that one rename stores both.
	authorityFile = "authority-v1.pem"
	trustFile     = "ca.crt"
)

// prepareState fills the state folder, and returns a serving certificate for ip. The CA is made
// once only: a client reads ca.crt when it starts, and would never trust another.
func prepareState(options *Options, ip net.IP) (*tls.Certificate, error) {
	if options.StateDir == "" {
		return nil, errors.New("--state-dir is not set; name a folder that outlasts a restart, and that the client can read")
	}
	if err := os.MkdirAll(options.StateDir, 0o755); err != nil { //nolint:gosec // The client runs as another user.
		return nil, fmt.Errorf("--state-dir: %w", err)
	}
	authority, err := loadAuthority(filepath.Join(options.StateDir, authorityFile))
	if err == nil {
		err = publish(options, authority.Leaf)
	}
	if err != nil {
		return nil, fmt.Errorf("--state-dir: %w", err)
	}
	return issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "syncgov-proxy"}, DNSNames: []string{"localhost"}, IPAddresses: []net.IP{ip},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, &authority)
}

func loadAuthority(path string) (tls.Certificate, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := createAuthority(path); err != nil {
			return tls.Certificate{}, err
		}
	}
	authority, err := tls.LoadX509KeyPair(path, path)
	if err != nil {
		return authority, fmt.Errorf("%s cannot be used (%w); delete it, and restart the client too", path, err)
	}
	return authority, nil
}

func createAuthority(path string) error {
	authority, err := issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "syncgov-proxy-ca"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)
	if err != nil {
		return err
	}
	key, err := keyutil.MarshalPrivateKeyToPEM(authority.PrivateKey)
	if err != nil {
		return err
	}
	return replaceFile(path, slices.Concat(encodeCertificate(authority.Certificate[0]), key), 0o600)
}

// issue makes a certificate that outlasts any pod.
func issue(template *x509.Certificate, signer *tls.Certificate) (*tls.Certificate, error) {
	template.NotBefore, template.NotAfter = time.Now().AddDate(0, 0, -1), time.Now().AddDate(20, 0, 0)
	return pki.Issue(template, signer)
}

// publish writes what a client reads. The cluster's CA stays in ca.crt, for a client that also calls
// kubernetes.default.svc or a kubelet by name.
func publish(options *Options, authority *x509.Certificate) error {
	cluster, err := os.ReadFile(options.UpstreamCA)
	if err != nil {
		return err
	}
	if err := replaceFile(filepath.Join(options.StateDir, trustFile), slices.Concat(encodeCertificate(authority.Raw), cluster), 0o644); err != nil {
		return err
	}
	for _, target := range options.Links {
		if err := os.Symlink(target, filepath.Join(options.StateDir, filepath.Base(target))); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

func encodeCertificate(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

// replaceFile never shows half a file, to a client or to the next start.
func replaceFile(path string, content []byte, mode fs.FileMode) error {
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode) //nolint:gosec // The user names the folder.
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
