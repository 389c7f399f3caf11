package bolt

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// On the wire a message is a run of chunks, each after its size in two bytes. An empty chunk ends it. An empty chunk
// between two messages only keeps the connection alive.
const maxChunkBytes = math.MaxUint16

// ErrTooLarge refuses a message or a query that is over the caller's limit.
var ErrTooLarge = errors.New("it is too large")

// A Reader reads one message after another. After Next, Read gives the bytes of that message, and then io.EOF.
type Reader struct {
	source    *bufio.Reader
	left      int // in the current chunk
	inMessage bool
}

// NewReader reads ahead only as far as source does, so that the caller can go on with source between two messages.
func NewReader(source *bufio.Reader) *Reader { return &Reader{source: source} }

// Next skips what is left of the current message, and waits for the next one.
func (r *Reader) Next() error {
	if _, err := io.Copy(io.Discard, r); err != nil {
		return err
	}
	for !r.inMessage {
		if err := r.nextChunk(); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) nextChunk() error {
	var size [2]byte
	if _, err := io.ReadFull(r.source, size[:]); err != nil {
		return err
	}
	r.left = int(binary.BigEndian.Uint16(size[:]))
	r.inMessage = r.left > 0
	return nil
}

func (r *Reader) Read(buffer []byte) (n int, err error) {
	if r.inMessage && r.left == 0 {
		err = r.nextChunk()
	}
	if !r.inMessage {
		return 0, io.EOF
	}
	if err == nil {
		n, err = r.source.Read(buffer[:min(len(buffer), r.left)])
		r.left -= n
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF // The connection has ended, and not the message.
	}
	return n, err
}

// ReadMessage returns the whole of the next message, or ErrTooLarge.
func (r *Reader) ReadMessage(maxBytes int) (Message, error) {
	head, err := r.ReadHead()
	if err != nil {
		return nil, err
	}
	return r.ReadRest(head, maxBytes)
}

// ReadHead waits for the next message, and returns only as much of it as gives its kind.
func (r *Reader) ReadHead() (Message, error) {
	if err := r.Next(); err != nil {
		return nil, err
	}
	head := make(Message, headBytes)
	if _, err := io.ReadFull(r, head); err != nil {
		return nil, err
	}
	if head[0]&highNibble != tinyStruct {
		return nil, fmt.Errorf("%w: a message is no structure", ErrMalformed)
	}
	return head, nil
}

// ReadRest completes the message whose head was just read.
func (r *Reader) ReadRest(head Message, maxBytes int) (Message, error) {
	rest, err := io.ReadAll(io.LimitReader(r, int64(maxBytes)+1))
	if len(rest) > maxBytes {
		return nil, ErrTooLarge
	}
	return append(head, rest...), err
}

// A Writer buffers messages. Nothing need reach the other side before Flush.
type Writer struct {
	target  *bufio.Writer
	passing []byte // holds what WriteAndPassOn is passing on
}

// NewWriter returns a Writer to w.
func NewWriter(w io.Writer) *Writer { return &Writer{target: bufio.NewWriter(w)} }

// Write adds whole messages. Flush reports any error.
func (w *Writer) Write(messages ...Message) {
	for _, message := range messages {
		w.writeChunks(message)
		w.writeSize(0)
	}
}

// WriteAndPassOn adds a message that begins with start, and goes on with all that rest gives. It holds only a small
// piece at a time. If rest fails, the message stays without its end, so that the other side never acts on it.
func (w *Writer) WriteAndPassOn(start Message, rest io.Reader) error {
	if w.passing == nil {
		w.passing = make([]byte, w.target.Size())
	}
	w.writeChunks(start)
	for {
		n, err := rest.Read(w.passing)
		w.writeChunks(w.passing[:n])
		if errors.Is(err, io.EOF) {
			w.writeSize(0)
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// Flush sends what was added.
func (w *Writer) Flush() error { return w.target.Flush() }

func (w *Writer) writeChunks(content []byte) {
	for chunk := range slices.Chunk(content, maxChunkBytes) {
		w.writeSize(len(chunk))
		_, _ = w.target.Write(chunk) // The buffer keeps its first error for Flush.
	}
}

func (w *Writer) writeSize(size int) {
	_, _ = w.target.Write(binary.BigEndian.AppendUint16(w.target.AvailableBuffer(), uint16(size)))
}
