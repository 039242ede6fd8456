package sidecar

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/syncgov/syncgov/internal/object"
	"github.com/syncgov/syncgov/internal/rawjson"
)

// The variables by which a client in a pod finds the API server.
const (
	HostVariable = "KUBERNETES_SERVICE_HOST"
	PortVariable = "KUBERNETES_SERVICE_PORT"
)

// client is a container or an init container, other than the sidecar.
type client struct {
	rawjson.Value
	name string
	at   rawjson.Pointer
}

// clients points to where each container is once the sidecar is the first init container.
func clients(pod *object.Object) []client { return clientsFrom(pod, 1) }

func clientsFrom(pod *object.Object, firstInit int) []client {
	var found []client
	for _, list := range []struct {
		field string
		next  int
	}{{"initContainers", firstInit}, {"containers", 0}} {
		for _, each := range pod.Spec.Get(list.field).Array() {
			if name := each.Get("name").Str; name != Name {
				found = append(found, client{each, name, rawjson.Pointer{"spec", list.field, strconv.Itoa(list.next)}})
				list.next++
			}
		}
	}
	return found
}

func (c client) isInit() bool { return c.at[1] == "initContainers" }

func (c client) mountAt(dir string) (rawjson.Pointer, rawjson.Value) {
	for i, mount := range c.Get("volumeMounts").Array() {
		if path.Clean(mount.Get("mountPath").Str) == dir {
			return c.at.Child("volumeMounts", strconv.Itoa(i)), mount
		}
	}
	return nil, rawjson.Value{}
}

func (c client) variable(name string) rawjson.Value { return named(c.Get("env"), name) }

func (c client) redirected() bool {
	return c.variable(HostVariable).Get("value").Str == Loopback && c.variable(PortVariable).Get("value").Str == strconv.Itoa(APIPort)
}

// obstacle says why a container must go on calling the API server directly, or is "".
func (c client) obstacle() string {
	_, account := c.mountAt(AccountDir)
	switch {
	case !c.redirected() && (c.variable(HostVariable).Exists() || c.variable(PortVariable).Exists()):
		return "it sets " + HostVariable + " or " + PortVariable + " itself"
	// The sidecar's own calls would wait for the mesh's proxy.
	case c.isInit() && c.runsAsMesh() && account.Exists() && account.Get("name").Str != stateVolume:
		return "it runs as a mesh's user, to call out before the mesh is up"
	case slices.ContainsFunc(c.Get("volumeMounts.#.mountPath").Array(), func(at rawjson.Value) bool {
		return strings.HasPrefix(path.Clean(at.Str), AccountDir+"/")
	}):
		return "it mounts single files in " + AccountDir
	}
	return ""
}

// redirect sends the API calls of each container that has a token to the sidecar. It reports
// whether any goes there, and whether one needs tokenVolume.
func (c *Change) redirect(pod *object.Object, mountToken bool) (some, needsToken bool) {
	for _, each := range clients(pod) {
		at, account := each.mountAt(AccountDir)
		_, original := each.mountAt(originalDir)
		if obstacle := each.obstacle(); obstacle != "" {
			c.Caveats = append(c.Caveats, fmt.Sprintf("Container %s bypasses the sidecar: %s.", each.name, obstacle))
			continue
		}
		state := encode(corev1.VolumeMount{Name: stateVolume, MountPath: AccountDir, ReadOnly: true})
		switch {
		case original.Exists():
		case account.Get("name").Str == stateVolume: // Another injector has copied half of a neighbour's mounts.
			if mount := neighboursToken(pod); mount.Exists() {
				c.addMount(each, mount.Raw)
			}
		case account.Exists():
			c.Patch.Replace(at.Child("mountPath"), rawjson.Quote(originalDir))
			c.addMount(each, state)
		case mountToken:
			needsToken = true
			c.addMount(each, encode(corev1.VolumeMount{Name: tokenVolume, MountPath: originalDir, ReadOnly: true}))
			c.addMount(each, state)
		default:
			continue
		}
		if some = true; !each.redirected() {
			c.setVariable(each, PortVariable, strconv.Itoa(APIPort))
			c.setVariable(each, HostVariable, Loopback)
		}
	}
	return some, needsToken
}

// neighboursToken is the first mount of a token that was moved aside.
func neighboursToken(pod *object.Object) (mount rawjson.Value) {
	for _, each := range clients(pod) {
		if _, mount = each.mountAt(originalDir); mount.Exists() {
			break
		}
	}
	return mount
}

// setVariable puts it first, so that a later $(NAME) in the container's own variables sees it too.
func (c *Change) setVariable(in client, name, value string) {
	c.ensureList(in.Get("env"), in.at.Child("env"))
	c.Patch.Add(in.at.Child("env", "0"), encode(corev1.EnvVar{Name: name, Value: value}))
}

func (c *Change) addMount(in client, mount string) {
	c.ensureList(in.Get("volumeMounts"), in.at.Child("volumeMounts"))
	c.Patch.Add(in.at.Child("volumeMounts", "-"), mount)
}
