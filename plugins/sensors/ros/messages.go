package ros

import "gonum.org/v1/gonum/spatial/r3"

// Message types, as rosbridge names them on both ROS 1 and ROS 2.
const (
	boolType      = "std_msgs/Bool"
	stringType    = "std_msgs/String"
	tfType        = "tf2_msgs/TFMessage"
	idsType       = "hri_msgs/IdsList"
	gazeType      = "hri_msgs/Gaze"
	speechType    = "hri_msgs/LiveSpeech"
	landmarksType = "hri_msgs/FacialLandmarks"
)

// The structs below hold the fields that are used. Their names match those in ROS, letter case apart.

type text struct {
	Data string `json:"data"`
}

type flag struct{ Data bool }

type header struct {
	Stamp struct {
		// ROS 2 has the first two, and ROS 1 the others.
		Sec, Nanosec, Secs, Nsecs uint32
	}
	Frame string `json:"frame_id"`
}

// seconds is 0 for a message that its sender did not stamp.
func (h header) seconds() float64 {
	return float64(h.Stamp.Sec+h.Stamp.Secs) + float64(h.Stamp.Nanosec+h.Stamp.Nsecs)/1e9
}

type tfMessage struct{ Transforms []stampedTransform }

type stampedTransform struct {
	Header    header
	Child     string `json:"child_frame_id"`
	Transform struct {
		Translation r3.Vec
		Rotation    struct{ X, Y, Z, W float64 }
	}
}

type idsList struct{ IDs []string }

type gazeMessage struct{ Sender, Receiver string }

type liveSpeech struct {
	Incremental, Final string
	Confidence         float64
}

type facialLandmarks struct {
	// X and Y are shares of the picture.
	Landmarks []r3.Vec
}
