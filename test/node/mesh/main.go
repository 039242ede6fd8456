// Command mesh stands in for a service mesh.
//
//	mesh inject IMAGE   a webhook that puts the proxy first in a pod, and sends HTTP probes to it as Istio does
//	mesh proxy          takes the pod's inbound traffic, and answers "mesh"
package main

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const inboundPort = 15006

func main() {
	server := &http.Server{Addr: fmt.Sprint(":", inboundPort), ReadHeaderTimeout: time.Minute} // In the node's closed network.
	if os.Args[1] == "proxy" {
		server.Handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "mesh") })
		log.Fatal(server.ListenAndServe())
	}
	pair, err := tls.X509KeyPair([]byte(os.Getenv("CERT")), []byte(os.Getenv("KEY")))
	if err != nil {
		log.Fatal(err)
	}
	server.Handler, server.TLSConfig = http.HandlerFunc(admit), &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	log.Fatal(server.ListenAndServeTLS("", ""))
}

func admit(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	var pod corev1.Pod
	if json.NewDecoder(r.Body).Decode(&review) != nil || json.Unmarshal(review.Request.Object.Raw, &pod) != nil {
		http.Error(w, "not the review of a pod", http.StatusBadRequest)
		return
	}
	containers, _ := json.Marshal(inject(&pod.Spec)) //nolint:errchkjson // Containers always encode.
	review.Request, review.Response = nil, &admissionv1.AdmissionResponse{
		UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
		Patch: fmt.Appendf(nil, `[{"op":"add","path":"/spec/initContainers","value":%s}]`, containers),
	}
	if err := json.NewEncoder(w).Encode(review); err != nil {
		log.Print(err)
	}
}

func inject(pod *corev1.PodSpec) []corev1.Container {
	for _, each := range pod.InitContainers {
		for _, probe := range []*corev1.Probe{each.StartupProbe, each.LivenessProbe} {
			if probe != nil && probe.HTTPGet != nil {
				probe.HTTPGet.Port = intstr.FromInt32(inboundPort)
			}
		}
	}
	proxy := corev1.Container{
		Name: "mesh-proxy", Image: os.Args[2], Args: []string{"proxy"}, RestartPolicy: new(corev1.ContainerRestartPolicyAlways),
		SecurityContext: &corev1.SecurityContext{RunAsUser: new(int64(2102))},
		Resources:       pod.Containers[0].Resources,
	}
	for _, mount := range pod.Containers[0].VolumeMounts { // As Linkerd finds the token.
		if strings.Contains(mount.MountPath, "serviceaccount") {
			proxy.VolumeMounts = append(proxy.VolumeMounts, mount)
		}
	}
	return append([]corev1.Container{proxy}, pod.InitContainers...)
}
