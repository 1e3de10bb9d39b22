"""What a run leaves behind: one versioned JSON report, and the other forms made from it.

`folder.ReportFolder` writes a whole report, and `evidence` fills one in from a environment.
For a timeline alone: `page.timeline_page(title, environment.timeline.story())` is a self-contained HTML page.
"""
