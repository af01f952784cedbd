package live

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/parley/parley/contracts"
)

// metrics counts what passes through a host. What a status holds is read from the statuses at each scrape.
type metrics struct {
	host         *Host
	observations prometheus.Counter
	events       *prometheus.CounterVec
	latency      prometheus.Histogram
}

func newMetrics(h *Host) *metrics {
	return &metrics{
		host:         h,
		observations: prometheus.NewCounter(prometheus.CounterOpts{Name: "parley_observations_total", Help: "Observations taken from this process's sensors."}),
		events:       prometheus.NewCounterVec(prometheus.CounterOpts{Name: "parley_events_total", Help: "Events, by interim, final or a decision's action."}, []string{"kind"}),
		latency: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "parley_event_latency_seconds", Help: "From the moment an event is due to its place in the outbox.",
			Buckets: []float64{.0005, .001, .002, .005, .01, .02, .05, .1, .5},
		}),
	}
}

func (m *metrics) published(event *contracts.Event) {
	kind := "interim"
	if event.Decision != nil {
		kind = event.Decision.Action
	} else if event.Utterance.GetFinal() {
		kind = "final"
	}
	m.events.WithLabelValues(kind).Inc()
	if !m.host.streamClock() {
		m.latency.Observe(max(0, m.host.wall.Now().Seconds()-event.T))
	}
}

var (
	pluginLabels = []string{"room", "kind", "plugin"}

	roomsMetric    = prometheus.NewDesc("parley_rooms", "Open rooms.", nil, nil)
	problemsMetric = prometheus.NewDesc("parley_problems", "Problems of the host itself that a room's status lists.", []string{"room"}, nil)
	badMetric      = prometheus.NewDesc("parley_bad_observations_total", "Malformed observations.", []string{"room"}, nil)
	droppedMetric  = prometheus.NewDesc("parley_dropped_total", "What was dropped or refused.", []string{"room", "cause"}, nil)
	upMetric       = prometheus.NewDesc("parley_plugin_up", "1 while a plugin is ok or done.", pluginLabels, nil)
	restartsMetric = prometheus.NewDesc("parley_plugin_restarts_total", "A plugin's restarts.", pluginLabels, nil)
	missedMetric   = prometheus.NewDesc("parley_plugin_missed_total", "Windows that a classifier gave no verdict for.", pluginLabels, nil)
	lagMetric      = prometheus.NewDesc("parley_plugin_lag_seconds", "From capture to arrival, or from window to verdict.", pluginLabels, nil)
)

// Collect reads the statuses.
func (m *metrics) Collect(out chan<- prometheus.Metric) {
	send := func(metric *prometheus.Desc, kind prometheus.ValueType, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(metric, kind, value, labels...)
	}
	statuses := m.host.Statuses()
	if m.host.rooms != nil {
		send(roomsMetric, prometheus.GaugeValue, float64(len(statuses)))
	}
	for i, status := range statuses {
		send(problemsMetric, prometheus.GaugeValue, float64(len(status.Problems)), status.Room)
		send(badMetric, prometheus.CounterValue, status.BadObservations, status.Room)
		for cause, count := range status.Dropped {
			send(droppedMetric, prometheus.CounterValue, count, status.Room, cause)
		}
		for _, plugin := range status.Plugins {
			labels, up := []string{status.Room, plugin.Kind, plugin.Name}, 0.0
			if plugin.State == contracts.StateOK || plugin.State == contracts.StateDone {
				up = 1
			}
			if plugin.Kind == contracts.KindClassifier {
				if labels[0] = ""; i > 0 { // All rooms share it.
					continue
				}
				send(missedMetric, prometheus.CounterValue, plugin.Missed, labels...)
			}
			send(upMetric, prometheus.GaugeValue, up, labels...)
			send(restartsMetric, prometheus.CounterValue, float64(plugin.Restarts), labels...)
			send(lagMetric, prometheus.GaugeValue, plugin.Lag, labels...)
		}
	}
}

// Describe sends nothing, as the series come and go with the rooms.
func (*metrics) Describe(chan<- *prometheus.Desc) {}

func (m *metrics) handler() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(m, m.observations, m.events, m.latency,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}))
	routes.HandleFunc("GET /healthz", m.serveHealth)
	return routes
}

// serveHealth answers 503, with the reasons, while the host has a problem or one of its own room's plugins is down.
func (m *metrics) serveHealth(w http.ResponseWriter, _ *http.Request) {
	status := m.host.Statuses()[0]
	// No restart would mend what the models lack.
	faults := slices.DeleteFunc(status.Problems, func(problem string) bool { return problem == m.host.modelAdvice() })
	for _, plugin := range status.Plugins {
		if plugin.State == contracts.StateDown {
			faults = append(faults, plugin.Name+": "+plugin.Problem)
		}
	}
	if len(faults) > 0 {
		http.Error(w, strings.Join(faults, "\n"), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
