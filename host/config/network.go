package config

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"time"
)

// Network holds the keys that only a live host reads.
type Network struct {
	MQTT      MQTT     `option:"mqtt" doc:"Where events are published: the embedded broker, or one of your own."`
	Bus       Bus      `option:"bus" doc:"Joins several Parley processes over NATS. Left out, everything runs in one."`
	Dashboard Endpoint `option:"dashboard" doc:"The live view in a browser."`
	Metrics   Endpoint `option:"metrics" doc:"Serves /metrics for Prometheus, and /healthz."`
	Record    Record   `option:"record" doc:"Keeps what the engine was given, for replay and training."`
	Rooms     Rooms    `option:"rooms" doc:"Further rooms, made when their first observation comes."`
	Log       Log      `option:"log" doc:"What a live host writes to standard error."`
}

// Log says how a live host logs.
type Log struct {
	Format string `option:"format" default:"text" choices:"text,json" doc:"Lines for people, or one JSON object a line."`
	Level  string `option:"level" default:"info" choices:"debug,info,warn,error" doc:"The least that is logged."`
}

// DefaultBroker is the embedded broker's address where the config gives none.
const DefaultBroker = "127.0.0.1:1883"

// MQTT is the broker that events go to.
type MQTT struct {
	Listen    string   `option:"listen" doc:"The embedded broker's address. 127.0.0.1:1883 unless url is set."`
	Websocket string   `option:"websocket" doc:"The embedded broker's address for MQTT over websocket, such as 127.0.0.1:9001."`
	Origins   []string `option:"origins" doc:"The web pages that may use the websocket, such as http://localhost:8000."`
	URL       string   `option:"url" doc:"An outside broker, as tcp://, ssl://, ws:// or wss://host:port."`
	Access    `option:",inline"`
	Outbox    int `option:"outbox" default:"10000" min:"10" doc:"How many messages a room holds while the broker is away."`
}

// The parts of the work that a process can take.
const (
	RoleSensors     = "sensors"
	RoleEngine      = "engine"
	RoleClassifiers = "classifiers"
)

// Bus is how the processes of one deployment reach each other.
type Bus struct {
	Listen string   `option:"listen" doc:"Runs a NATS server at this address, such as 127.0.0.1:4222."`
	URL    string   `option:"url" doc:"Joins the NATS servers at these addresses, as nats://host:4222, separated by commas."`
	Roles  []string `option:"roles" doc:"What this process runs: any of sensors, engine and classifiers. Left out: all three."`
	Audio  bool     `option:"audio" doc:"Lets raw audio leave this process for the others on the bus."`
	Access `option:",inline"`
}

// Runs says whether this process takes a role.
func (b Bus) Runs(role string) bool { return len(b.Roles) == 0 || slices.Contains(b.Roles, role) }

// Endpoint is an HTTP listener.
type Endpoint struct {
	Listen string `option:"listen" doc:"The address to serve at, such as 127.0.0.1:8080. Left out: off."`
	Access `option:",inline"`
}

// Record says where and how recordings are kept.
type Record struct {
	Path      string        `option:"path,path" doc:"NAME.jsonl or NAME.jsonl.gz. Left out: nothing is recorded."`
	Audio     bool          `option:"audio" doc:"Also keeps the sound, as NAME.flac."`
	Every     time.Duration `option:"every" default:"24h" doc:"Starts a new file after this long."`
	Megabytes int           `option:"megabytes" default:"1024" min:"1" doc:"Starts a new file after this much text, before compression."`
	Keep      int           `option:"keep" min:"0" doc:"Deletes a room's oldest files beyond this many. 0 keeps all."`
}

// Rooms says which rooms a host makes on demand, beside its own.
type Rooms struct {
	Serve []string      `option:"serve" doc:"Room names, in which * stands for any text."`
	Max   int           `option:"max" default:"256" min:"1" doc:"The most rooms made on demand at one time."`
	Idle  time.Duration `option:"idle" default:"10m" doc:"Ends such a room when it has had no observation for this long."`
	Rate  int           `option:"rate" default:"2000" min:"1" doc:"The most observations a second from one source, with the live clock."`
}

// Serves says whether a room may be made on demand.
func (r Rooms) Serves(room string) bool {
	return slices.ContainsFunc(r.Serve, func(pattern string) bool {
		matched, _ := path.Match(pattern, room) // Validate refuses bad patterns.
		return matched
	})
}

// Access is a login and TLS, for a listener to demand or a client to present.
type Access struct {
	Username string `option:"username" doc:"The login name. parley, where only a password is given."`
	Password string `option:"password,secret" doc:"The password, best as {env: NAME} or {file: PATH}."`
	TLS      TLS    `option:"tls" doc:"Certificates, as PEM files."`
}

// TLS names certificate files.
type TLS struct {
	Cert string `option:"cert,path" doc:"This side's certificate."`
	Key  string `option:"key,path" doc:"Its private key."`
	CA   string `option:"ca,path" doc:"For a url: the authority that signed the server's certificate. Left out: the system's."`
}

// Login gives the name and the password. Both are empty where none is configured.
func (a Access) Login() (username, password string) {
	if a.Username == "" && a.Password != "" {
		return "parley", a.Password
	}
	return a.Username, a.Password
}

// Load reads the certificates into a config that suits either side. It is nil where none is named.
func (t TLS) Load() (*tls.Config, error) {
	if t == (TLS{}) {
		return nil, nil
	}
	loaded := &tls.Config{MinVersion: tls.VersionTLS12}
	if (t.Cert == "") != (t.Key == "") {
		return nil, errors.New("tls: cert and key go together")
	}
	if t.Cert != "" {
		pair, err := tls.LoadX509KeyPair(t.Cert, t.Key)
		if err != nil {
			return nil, fmt.Errorf("tls: %w", err)
		}
		loaded.Certificates = []tls.Certificate{pair}
	}
	if t.CA != "" {
		authority, err := os.ReadFile(t.CA)
		if err != nil {
			return nil, fmt.Errorf("tls: %w", err)
		}
		pool := x509.NewCertPool()
		if !pool.AppendCertsFromPEM(authority) {
			return nil, fmt.Errorf("tls: %s holds no PEM certificate", t.CA)
		}
		loaded.RootCAs = pool
	}
	return loaded, nil
}
