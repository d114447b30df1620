package target

import (
	"net"
	"sync"
)

// batchSize is how much may wait while a batch is being written.
const batchSize = 128 << 10

// batched joins what is written while the connection is busy. The SFTP and SSH
// libraries cut each chunk of a file into three writes, and each would cross the tunnel alone.
type batched struct {
	net.Conn
	mu             sync.Mutex
	taken          sync.Cond
	waiting, spare []byte
	flushing       bool
	err            error
}

func batching(dial func() (net.Conn, error)) func() (net.Conn, error) {
	return func() (net.Conn, error) {
		conn, err := dial()
		if err != nil {
			return nil, err
		}
		b := &batched{Conn: conn}
		b.taken.L = &b.mu
		return b, nil
	}
}

func (b *batched) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.waiting) >= batchSize && b.err == nil {
		b.taken.Wait()
	}
	if b.err != nil {
		return 0, b.err
	}
	if b.waiting = append(b.waiting, p...); !b.flushing {
		b.flushing = true
		go b.flush()
	}
	return len(p), nil
}

func (b *batched) flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.waiting) > 0 && b.err == nil {
		batch := b.waiting
		b.waiting = b.spare[:0]
		b.taken.Broadcast()
		b.mu.Unlock()
		_, err := b.Conn.Write(batch)
		if err != nil {
			// Nobody may write again, so the reader must learn of it.
			_ = b.Close()
		}
		b.mu.Lock()
		b.spare, b.err = batch, err
	}
	b.flushing = false
	b.taken.Broadcast()
}
