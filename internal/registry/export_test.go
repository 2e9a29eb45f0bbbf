package registry

import "time"

// Impatient shortens the client's waits.
func (c *Client) Impatient() *Client {
	c.timeout, c.firstDelay = 2*time.Second, time.Millisecond
	return c
}
