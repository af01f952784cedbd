package asr

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/parley/parley/contracts"
)

type wyoming struct {
	server
	request wyomingData
}

func newWyoming(o options, s server) recogniser {
	return wyoming{s, wyomingData{Name: o.Model, Language: o.Language}}
}

// wyomingEvent is the line that heads each message. More data and a payload may follow it.
type wyomingEvent struct {
	Type          string      `json:"type"`
	Data          wyomingData `json:"data"`
	DataLength    uint32      `json:"data_length,omitempty"`
	PayloadLength uint32      `json:"payload_length,omitempty"`
}

type wyomingData struct {
	Name     string `json:"name,omitempty"`
	Language string `json:"language,omitempty"`
	Rate     int    `json:"rate,omitempty"`
	Width    int    `json:"width,omitempty"`
	Channels int    `json:"channels,omitempty"`
	Text     string `json:"text,omitempty"`
}

func (w wyoming) transcribe(ctx context.Context, sound io.Reader, guess func(string)) (transcript, error) {
	link, err := w.dial(ctx)
	if err != nil {
		return transcript{}, err
	}
	defer link.Close()
	defer context.AfterFunc(ctx, func() { link.Close() })()
	// A failure to send shows as a failure to read, after whatever the server had to say about it.
	go func() { _ = w.send(link, sound) }()

	replies, heard := bufio.NewReaderSize(link, 64<<10), ""
	for {
		event, err := readWyoming(replies)
		if err != nil {
			return transcript{}, err
		}
		switch event.Type {
		case "transcript-chunk":
			if heard += event.Data.Text; len(heard) > maxReply {
				return transcript{}, errLongReply
			}
			guess(heard)
		case "transcript":
			return transcript{text: event.Data.Text}, nil
		case "error":
			return transcript{}, fmt.Errorf("the server says %.200q", event.Data.Text)
		}
	}
}

func (w wyoming) send(link net.Conn, sound io.Reader) error {
	write := func(kind string, data wyomingData, payload []byte) error {
		line, err := json.Marshal(wyomingEvent{Type: kind, Data: data, PayloadLength: uint32(len(payload))})
		if err == nil {
			_, err = link.Write(append(append(line, '\n'), payload...))
		}
		return err
	}
	format := wyomingData{Rate: contracts.AudioRate, Width: 2, Channels: 1}
	if err := errors.Join(write("transcribe", w.request, nil), write("audio-start", format, nil)); err != nil {
		return err
	}
	if err := eachChunk(sound, func(pcm []byte) error { return write("audio-chunk", format, pcm) }); err != nil {
		return err
	}
	return write("audio-stop", wyomingData{}, nil)
}

func readWyoming(replies *bufio.Reader) (event wyomingEvent, err error) {
	line, err := replies.ReadSlice('\n')
	if err == nil {
		err = json.Unmarshal(line, &event)
	}
	if err != nil {
		return event, fmt.Errorf("no transcript came (%w): check the server's log, and that `url` is a Wyoming speech-to-text service", err)
	}
	if event.DataLength > maxReply || event.PayloadLength > maxReply {
		return event, errLongReply
	}
	rest := make([]byte, event.DataLength+event.PayloadLength)
	if _, err = io.ReadFull(replies, rest); err == nil && event.DataLength > 0 {
		err = json.Unmarshal(rest[:event.DataLength], &event.Data)
	}
	return event, err
}
