package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	relists = 3
	// relistingResult is what the client prints when it is done.
	relistingResult = "used %d Secrets, was sent %f MiB, peaked at %f MiB\n"
)

// relistSecrets models a controller that lists all Secrets again and again, in
// uncompressed JSON, and keeps those that it has a use for.
func relistSecrets([]string) error {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	config.DisableCompression = true
	var sent, used int
	for range relists {
		var list corev1.SecretList
		body, err := coreclient.NewForConfigOrDie(config).RESTClient().Get().Resource("secrets").DoRaw(context.Background())
		if err == nil {
			err = json.Unmarshal(body, &list)
		}
		if err != nil {
			return err
		}
		sent, used = sent+len(body), 0
		for _, secret := range list.Items {
			if secret.Labels["mirror"] == "true" {
				used++
			}
		}
	}
	_, err = fmt.Printf(relistingResult, used, float64(sent)/(1<<20), mebibytes(os.Getpid(), peakResident))
	return err
}

func (b *sidecarBench) measureRelistingClient() {
	type cost struct {
		sent, peak float64
		apiServer  time.Duration
	}
	measure := func(labels []string) (c cost) {
		inside := b.pod(labels, "syncgov.io/watchSelectors=secrets: mirror=true").Inside("main")
		time.Sleep(b.scale.settle / 3) // The API server collects the garbage of the last list.
		var output string
		c.apiServer = cpuDuring(func() { output = inside.Run("", self(b.t), "relisting-client").String() }, b.APIServerPID())
		var used int
		_, err := fmt.Sscanf(output, relistingResult, &used, &c.sent, &c.peak)
		require.NoError(b.t, err, output)
		require.Equal(b.t, b.scale.selectedSecrets, used)
		return c
	}
	ours, theirs := measure(withSidecar), measure(nil)
	name := fmt.Sprintf("%d lists of %d Secrets, %d selected: ", relists, b.secrets, b.scale.selectedSecrets)
	b.saving(name+"bytes sent", "MiB", ours.sent, theirs.sent)
	b.saving(name+"peak memory of the client", "MiB", ours.peak, theirs.peak)
	b.saving(name+"API server CPU", "s", ours.apiServer.Seconds(), theirs.apiServer.Seconds())
}
