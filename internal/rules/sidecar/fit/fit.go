// Package fit sizes a container that is added to a pod, so that the API server admits the pod with
// it wherever it would without. The container is taken to run from the pod's start to its end.
package fit

import (
	"fmt"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podresource "k8s.io/component-helpers/resource"
)

// Room is what a namespace allows a new pod. The zero Room allows anything.
type Room struct {
	LimitRanges []corev1.LimitRange
	Quotas      []corev1.ResourceQuota
	// Siblings is how many more pods of this size the pod's workload will need.
	Siblings int64
}

// leastLimits are those under which the sidecar still does its job.
var leastLimits = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("50m"), corev1.ResourceMemory: resource.MustParse("64Mi")}

// Resources gives what is nearest to wish. The pod is without the container. The error names what
// leaves no room for it.
func Resources(pod *corev1.Pod, wish corev1.ResourceRequirements, room Room) (corev1.ResourceRequirements, error) {
	if staysBestEffort(pod, room.Quotas) {
		return corev1.ResourceRequirements{}, nil
	}
	all := constraints{}
	for _, name := range names(wish.Requests, wish.Limits) {
		_, limited := wish.Limits[name]
		all.on(name).request.required, all.on(name).limit.required = true, limited
	}
	all.addPod(pod)
	for i := range room.LimitRanges {
		all.addLimitRange(pod, &room.LimitRanges[i])
	}
	for i := range room.Quotas {
		all.addQuota(pod, &room.Quotas[i], room.Siblings)
	}

	fitted := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if err := all[name].solve(name, wish, fitted); err != nil {
			return corev1.ResourceRequirements{}, err
		}
	}
	return fitted, nil
}

// constraints hold amounts in millicores for CPU, and otherwise in whole units.
type constraints map[corev1.ResourceName]*constraint

type constraint struct {
	request, limit span
	// ratio is the most that the limit may be, in thousandths of the request.
	ratio float64
}

type span struct {
	least, most float64
	required    bool
	// cause names what has set most.
	cause string
}

// equal is the ratio of a request that is its limit.
const equal = 1000

func (c constraints) on(name corev1.ResourceName) *constraint {
	if c[name] == nil {
		unbounded := math.Inf(1)
		c[name] = &constraint{request: span{most: unbounded}, limit: span{least: amount(name, leastLimits), most: unbounded}, ratio: unbounded}
		if _, overcommits := usual.Requests[name]; !overcommits {
			c[name].ratio = equal
		}
	}
	return c[name]
}

func (s *span) atLeast(least float64) { s.least = max(s.least, least) }

func (s *span) atMost(most float64, cause string) {
	if most < s.most {
		s.most, s.cause = most, cause
	}
}

// addPod keeps a Guaranteed pod one, and stays within the pod's own budget if it has one.
func (c constraints) addPod(pod *corev1.Pod) {
	if isGuaranteed(pod) {
		c.on(corev1.ResourceCPU).ratio, c.on(corev1.ResourceMemory).ratio = equal, equal
	}
	if !podresource.IsPodLevelResourcesSet(pod) {
		return
	}
	const cause = "the pod's spec.resources"
	requested := podresource.AggregateContainerRequests(pod, podresource.PodResourcesOptions{})
	for _, budget := range []corev1.ResourceList{pod.Spec.Resources.Requests, pod.Spec.Resources.Limits} {
		for name := range budget {
			c.on(name).request.atMost(amount(name, budget)-amount(name, requested), cause)
		}
	}
	for name := range pod.Spec.Resources.Limits {
		c.on(name).limit.atMost(amount(name, pod.Spec.Resources.Limits), cause)
	}
}

// solve writes one resource into fitted, unless the container can go without it.
func (c *constraint) solve(name corev1.ResourceName, wish, fitted corev1.ResourceRequirements) error {
	if !c.request.required && !c.limit.required {
		return nil
	}
	request, limit := c.request, c.limit
	wanted := amount(name, wish.Requests, usual.Requests)
	if limit.required {
		limit.atLeast(request.least)
		if !math.IsInf(c.ratio, 1) {
			limit.atMost(math.Floor(request.most*c.ratio/equal), request.cause)
		}
		chosen, err := limit.nearest(max(wanted, amount(name, wish.Limits, usual.Limits)), name)
		if err != nil {
			return err
		}
		fitted.Limits[name] = quantity(name, chosen)
		request.atMost(chosen, limit.cause)
		request.atLeast(leastRequest(chosen, c.ratio))
	}
	chosen, err := request.nearest(wanted, name)
	fitted.Requests[name] = quantity(name, chosen)
	return err
}

// leastRequest rounds as the API server does, for which 403 over 100 is more than 4.03.
func leastRequest(limit, ratio float64) float64 {
	request := math.Ceil(limit * equal / ratio)
	if request > 0 && limit/request*equal > ratio {
		request++
	}
	return request
}

func (s *span) nearest(wanted float64, name corev1.ResourceName) (float64, error) {
	if s.least > s.most {
		return 0, fmt.Errorf("%s leaves too little %s for it", s.cause, name)
	}
	return min(max(wanted, s.least), s.most), nil
}

// amount is that in the first list that has the resource, or zero.
func amount(name corev1.ResourceName, lists ...corev1.ResourceList) float64 {
	for _, list := range lists {
		if found, has := list[name]; has && name == corev1.ResourceCPU {
			return thousandths(found)
		} else if has {
			return math.Ceil(thousandths(found) / 1000)
		}
	}
	return 0
}

func thousandths(q resource.Quantity) float64 { return math.Round(q.AsApproximateFloat64() * 1000) }

func quantity(name corev1.ResourceName, amount float64) resource.Quantity {
	if name == corev1.ResourceCPU {
		return *resource.NewMilliQuantity(int64(amount), resource.DecimalSI)
	}
	return *resource.NewQuantity(int64(amount), resource.BinarySI)
}

func names(lists ...corev1.ResourceList) (all []corev1.ResourceName) {
	for _, list := range lists {
		all = slices.AppendSeq(all, maps.Keys(list))
	}
	return all
}
