# Stands in for the official Python image. It has the subjects' requirements already, so pip will fetch nothing.
FROM scalecheck-offline-python-files
ENV PIP_BREAK_SYSTEM_PACKAGES=1
RUN ["python3", "-m", "compileall", "-q", "/usr/lib/python3.11", "/usr/local/lib/python3.11"]
