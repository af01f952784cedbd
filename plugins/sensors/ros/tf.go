package ros

import (
	"fmt"
	"maps"
	"strings"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

const (
	// maxFrames bounds the tree. Past it, the half that moved longest ago is forgotten.
	maxFrames = 4096
	maxDepth  = 64
)

// pose takes a frame's coordinates to another's.
type pose struct {
	position r3.Vec
	rotation r3.Rotation
}

func (p pose) of(inner pose) pose {
	rotation := quat.Mul(quat.Number(p.rotation), quat.Number(inner.rotation))
	return pose{r3.Add(p.position, p.rotation.Rotate(inner.position)), r3.Rotation(rotation)}
}

func (p pose) inverse() pose {
	back := r3.Rotation(quat.Conj(quat.Number(p.rotation)))
	return pose{back.Rotate(r3.Scale(-1, p.position)), back}
}

// tree holds the latest transform of every frame.
type tree struct {
	links   map[string]link
	updates int
}

type link struct {
	parent string
	pose   pose
	static bool
	update int
	// stamp is that of the latest transform, and stampBefore that of the one before it.
	stamp, stampBefore float64
}

// frameName drops the leading slash of ROS 1's older publishers.
func frameName(name string) string { return strings.TrimPrefix(name, "/") }

func (t *tree) set(s stampedTransform, static bool) {
	q := s.Transform.Rotation
	rotation := quat.Number{Real: q.W, Imag: q.X, Jmag: q.Y, Kmag: q.Z}
	if rotation == (quat.Number{}) {
		rotation.Real = 1
	}
	if len(t.links) >= maxFrames {
		maps.DeleteFunc(t.links, func(_ string, l link) bool { return !l.static && l.update < t.updates-maxFrames/2 })
	}
	t.updates++
	child := frameName(s.Child)
	if _, known := t.links[child]; known || len(t.links) < maxFrames {
		unit := r3.Rotation(quat.Scale(1/quat.Abs(rotation), rotation))
		t.links[child] = link{frameName(s.Header.Frame), pose{s.Transform.Translation, unit}, static, t.updates, s.Header.seconds(), t.links[child].stamp}
	}
}

// root follows a frame's parents to the last.
func (t *tree) root(frame string) (string, pose) {
	p := pose{rotation: r3.Rotation{Real: 1}}
	for range maxDepth {
		l, ok := t.links[frame]
		if !ok {
			break
		}
		frame, p = l.parent, l.pose.of(p)
	}
	return frame, p
}

// lookup gives a frame's pose in another.
func (t *tree) lookup(frame, in string) (pose, error) {
	root, p := t.root(frame)
	otherRoot, other := t.root(in)
	if root != otherRoot {
		return pose{}, fmt.Errorf("TF does not link %.64q, where people are seen, to %q: publish that transform, or set frame", root, in)
	}
	return other.inverse().of(p), nil
}
