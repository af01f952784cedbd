package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Validate checks what the keys' types cannot. Each message starts with the key at fault.
func (n Network) Validate() error {
	return errors.Join(
		n.MQTT.validate(), n.Bus.validate(), n.Record.validate(), n.Rooms.validate(),
		checkListener("dashboard", "listen", n.Dashboard.Listen, n.Dashboard.Access),
		checkListener("metrics", "listen", n.Metrics.Listen, n.Metrics.Access),
	)
}

func (m MQTT) validate() error {
	if m.URL != "" {
		if m.Listen != "" || m.Websocket != "" {
			return errors.New("mqtt.url: an outside broker leaves no use for listen or websocket; keep one or the other")
		}
		return checkURL("mqtt", m.URL, "tcp", "mqtt", "ssl", "tls", "mqtts", "ws", "wss")
	}
	for _, origin := range m.Origins {
		if page, err := url.Parse(origin); err != nil || page.Host == "" || (page.Scheme != "http" && page.Scheme != "https") {
			return fmt.Errorf("mqtt.origins: %q is not like http://localhost:8000", origin)
		}
	}
	return errors.Join(checkListener("mqtt", "listen", m.Listen, m.Access), checkListener("mqtt", "websocket", m.Websocket, m.Access))
}

func (b Bus) validate() error {
	roles := []string{RoleSensors, RoleEngine, RoleClassifiers}
	for _, role := range b.Roles {
		if !slices.Contains(roles, role) {
			return fmt.Errorf("bus.roles: %q is not one of %s", role, strings.Join(roles, ", "))
		}
	}
	switch {
	case b.URL != "" && b.Listen != "":
		return errors.New("bus.url: set listen to run a server or url to join one, not both")
	case b.URL != "":
		for address := range strings.SplitSeq(b.URL, ",") {
			if err := checkURL("bus", strings.TrimSpace(address), "nats", "tls"); err != nil {
				return err
			}
		}
	case b.Listen == "" && (!b.Runs(RoleSensors) || !b.Runs(RoleEngine) || !b.Runs(RoleClassifiers)):
		return errors.New("bus.roles: the other roles cannot be reached without bus.listen or bus.url")
	}
	return checkListener("bus", "listen", b.Listen, b.Access)
}

func (r Record) validate() error {
	if r.Path != "" && !strings.HasSuffix(strings.TrimSuffix(r.Path, ".gz"), ".jsonl") {
		return fmt.Errorf("record.path: %s must end in .jsonl or .jsonl.gz", r.Path)
	}
	if r.Audio && r.Path == "" {
		return errors.New("record.audio: set record.path too")
	}
	if r.Every < time.Second {
		return errors.New("record.every: must be at least 1s")
	}
	return nil
}

func (r Rooms) validate() error {
	for _, pattern := range r.Serve {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("rooms.serve: %q is not a name or a pattern like lab-*", pattern)
		}
	}
	if r.Idle < time.Second {
		return errors.New("rooms.idle: must be at least 1s")
	}
	return nil
}

// checkURL never repeats the address, which may hold a password.
func checkURL(section, address string, schemes ...string) error {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" || !slices.Contains(schemes, parsed.Scheme) {
		return fmt.Errorf("%s.url: must be like %s://host:port, with a scheme among %s", section, schemes[0], strings.Join(schemes, ", "))
	}
	if parsed.User != nil {
		return fmt.Errorf("%s.url: give the login as username and password, which are kept out of logs", section)
	}
	return nil
}

func checkListener(section, key, address string, access Access) error {
	if address == "" {
		return nil
	}
	host, port, err := net.SplitHostPort(address)
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return fmt.Errorf("%s.%s: %q is not like 127.0.0.1:1883", section, key, address)
	}
	if access.TLS.CA != "" && access.TLS.Cert == "" {
		return fmt.Errorf("%s.tls: a listener needs cert and key; ca is for its clients", section)
	}
	if access.Username != "" && access.Password == "" {
		return fmt.Errorf("%s.username: needs a password", section)
	}
	if !IsLoopback(host) && access.Password == "" {
		return fmt.Errorf("%s.%s: %s can be reached from other machines, so it needs %s.password", section, key, address, section)
	}
	return nil
}

// IsLoopback says whether a host name or address means this machine alone.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || (err == nil && address.IsLoopback())
}
