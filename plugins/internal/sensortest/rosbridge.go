package sensortest

import (
	"context"
	"encoding/json"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/parley/parley/plugins/sdk/testenv"
)

// Object is a ROS message.
type Object = map[string]any

// Rosbridge is a rosbridge server.
type Rosbridge struct {
	URL     string
	t       testing.TB
	clients chan *Client
}

// Client is the server's end of one connection.
type Client struct {
	*chopper
	socket *websocket.Conn

	mu sync.Mutex
	// subscribed and advertised hold each topic's type.
	subscribed, advertised map[string]string
	received               map[string][]string
}

// StartRosbridge serves until the test ends.
func StartRosbridge(t testing.TB) *Rosbridge {
	r := &Rosbridge{t: t, clients: make(chan *Client, 64)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		socket, err := websocket.Accept(w, request, nil)
		if err != nil {
			return
		}
		c := &Client{socket: socket, subscribed: map[string]string{}, advertised: map[string]string{}, received: map[string][]string{}}
		c.chopper = newChopper(t, func(piece []byte) error {
			ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
			defer cancel()
			return socket.Write(ctx, websocket.MessageText, piece)
		})
		r.clients <- c
		c.serve(t.Context())
	}))
	t.Cleanup(server.Close)
	r.URL = strings.Replace(server.URL, "http", "ws", 1)
	return r
}

// Accept waits for the next client.
func (r *Rosbridge) Accept() *Client {
	r.t.Helper()
	select {
	case c := <-r.clients:
		return c
	case <-time.After(testenv.Patience):
		r.t.Fatal("nothing connected to rosbridge")
		return nil
	}
}

// serve keeps what is published only on an advertised topic, as rosbridge does.
func (c *Client) serve(ctx context.Context) {
	for {
		var request struct {
			Op, Topic, Type string
			Msg             struct{ Data string }
		}
		if wsjson.Read(ctx, c.socket, &request) != nil {
			return
		}
		c.mu.Lock()
		switch request.Op {
		case "subscribe":
			c.subscribed[request.Topic] = request.Type
		case "unsubscribe":
			delete(c.subscribed, request.Topic)
		case "advertise":
			c.advertised[request.Topic] = request.Type
		case "publish":
			if c.advertised[request.Topic] == "std_msgs/String" {
				c.received[request.Topic] = append(c.received[request.Topic], request.Msg.Data)
			}
		}
		c.mu.Unlock()
	}
}

// Subscribed gives the type with which the client subscribes to a topic, or nothing.
func (c *Client) Subscribed(topic string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.subscribed[topic]
}

// Received gives the strings that the client has published on a topic.
func (c *Client) Received(topic string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.received[topic]
}

// Publish sends a message once the client has subscribed to its topic with the right type.
func (c *Client) Publish(topic, messageType string, message Object) {
	c.t.Helper()
	if c.Subscribed(topic) != messageType {
		c.Flush()
		testenv.Eventually(c.t, "a subscription to "+topic+" as "+messageType, func() bool { return c.Subscribed(topic) == messageType })
	}
	if err := json.NewEncoder(c).Encode(Object{"op": "publish", "topic": topic, "msg": message}); err != nil {
		c.t.Fatal(err)
	}
}

// Track lists the ids of faces, voices or persons.
func (c *Client) Track(kind string, ids ...string) {
	c.Publish("/humans/"+kind+"/tracked", "hri_msgs/IdsList", Object{"ids": ids})
}

// Text publishes a string.
func (c *Client) Text(topic, text string) { c.Publish(topic, "std_msgs/String", Object{"data": text}) }

// Speak sets a voice's activity.
func (c *Client) Speak(voice string, speaking bool) {
	c.Publish("/humans/voices/"+voice+"/is_speaking", "std_msgs/Bool", Object{"data": speaking})
}

// Move publishes transforms on /tf.
func (c *Client) Move(transforms ...Object) {
	c.Publish("/tf", "tf2_msgs/TFMessage", Object{"transforms": transforms})
}

// MountCamera says that the frame "camera" is an optical one at the origin of base_link.
func (c *Client) MountCamera() {
	mount := transform(0, "base_link", "camera", [3]float64{}, [4]float64{-0.5, 0.5, -0.5, 0.5})
	c.Publish("/tf_static", "tf2_msgs/TFMessage", Object{"transforms": []Object{mount}})
}

// Mouth publishes the landmarks of a face with that opening.
func (c *Client) Mouth(face string, opening float64) {
	heights := map[int]float64{27: 0.4, 33: 0.5, 62: 0.54, 66: 0.54 + 0.1*lipGap*opening}
	landmarks := make([]Object, 70)
	for i := range landmarks {
		landmarks[i] = Object{"x": 0.5, "y": heights[i], "c": 1}
	}
	c.Publish("/humans/faces/"+face+"/landmarks", "hri_msgs/FacialLandmarks", Object{"landmarks": landmarks, "height": 480, "width": 640})
}

// Drop cuts the connection with no closing handshake, once the client has read all that was sent. A cut would lose the rest.
func (c *Client) Drop() {
	c.t.Helper()
	c.Flush()
	ctx, cancel := context.WithTimeout(c.t.Context(), testenv.Patience)
	defer cancel()
	if err := c.socket.Ping(ctx); err != nil {
		c.t.Errorf("the client did not read to the end: %v", err)
	}
	_ = c.socket.CloseNow()
}

// InCamera is the transform of a head as a child of the optical frame that MountCamera places.
func InCamera(stamp float64, child string, h Head) Object {
	// The inverse of the camera's rotation, times a turn about z.
	sin, cos := math.Sincos(h.Yaw * math.Pi / 360)
	return transform(stamp, "camera", child, [3]float64{-h.Y, -h.Z, h.X},
		[4]float64{(cos - sin) / 2, -(cos + sin) / 2, (cos + sin) / 2, (cos - sin) / 2})
}

func transform(stamp float64, parent, child string, p [3]float64, q [4]float64) Object {
	seconds, fraction := math.Modf(stamp)
	return Object{
		"header":         Object{"stamp": Object{"sec": int(seconds), "nanosec": int(fraction * 1e9)}, "frame_id": parent},
		"child_frame_id": child,
		"transform": Object{
			"translation": Object{"x": p[0], "y": p[1], "z": p[2]},
			"rotation":    Object{"x": q[0], "y": q[1], "z": q[2], "w": q[3]},
		},
	}
}
