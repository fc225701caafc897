name: time_by_time
width: null # of a window whose bins are summed, in the data's own time; by default one bin
step: null # from one window's start to the next; by default one bin
