"""Facts about a program: loops, addresses, dependences, graphs and costs."""
