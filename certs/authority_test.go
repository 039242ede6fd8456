package certs

import (
	"crypto/x509"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheStoredAuthority(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	expired, err := newAuthority(time.Hour, nil, now.Add(-2*time.Hour))
	require.NoError(t, err)
	old, err := newAuthority(time.Hour, nil, now)
	require.NoError(t, err)
	made, err := newAuthority(time.Hour, []*x509.Certificate{expired.cert, old.cert, old.cert}, now)
	require.NoError(t, err)

	data, err := made.encode()
	require.NoError(t, err)
	assert.Equal(t, []string{"ca.crt", "ca.key", "previous.crt"}, slices.Sorted(maps.Keys(data)), "every later release must read these")
	ca, err := decodeAuthority(data)
	require.NoError(t, err)
	assert.Equal(t, []*x509.Certificate{made.cert, old.cert}, ca.trusted())
	assert.Equal(t, now, ca.createdAt())

	leaf, err := ca.sign("syncgov.syncgov-system.svc", 24*time.Hour, now)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	roots.AddCert(made.cert)
	_, err = leaf.Leaf.Verify(x509.VerifyOptions{DNSName: "syncgov.syncgov-system.svc", Roots: roots, CurrentTime: now.Add(-time.Minute)})
	require.NoError(t, err, "a clock that is a little behind accepts it")
	assert.Equal(t, ca.cert.NotAfter, leaf.Leaf.NotAfter)

	other, err := old.encode()
	require.NoError(t, err)
	data[privateKey] = other[privateKey]
	_, err = decodeAuthority(data)
	require.Error(t, err, "a key of another CA is damage")
}
