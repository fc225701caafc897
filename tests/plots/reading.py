"""What a reader sees on a chart."""


def line(ax, label):
    (found,) = [line for line in ax.get_lines() if line.get_label() == label]
    return found


def legend(ax):
    return [" ".join(text.get_text().split()) for text in ax.get_legend().get_texts()]
