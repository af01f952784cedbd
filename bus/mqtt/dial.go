package mqtt

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/url"

	paho "github.com/eclipse/paho.mqtt.golang"
)

func dial(ctx context.Context, address *url.URL, secure *tls.Config) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: answerTimeout}
	switch {
	case address.Scheme == "ws" || address.Scheme == "wss":
		return paho.NewWebsocket(address.String(), secure, answerTimeout, nil, nil)
	case secure == nil && (address.Scheme == "tcp" || address.Scheme == "mqtt"):
		return dialer.DialContext(ctx, "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "1883")))
	default:
		secured := &tls.Dialer{NetDialer: dialer, Config: secure}
		return secured.DialContext(ctx, "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "8883")))
	}
}
