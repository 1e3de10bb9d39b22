# The four Python subjects. The harness builds this with the package and its requirements.txt as the context.
ARG PYTHON_IMAGE
FROM $PYTHON_IMAGE
COPY requirements.txt /opt/subjects/
RUN ["python3", "-m", "pip", "install", "--disable-pip-version-check", "--no-cache-dir", "-r", "/opt/subjects/requirements.txt"]
COPY scalecheck_autoscaler /opt/subjects/scalecheck_autoscaler
RUN ["python3", "-m", "compileall", "-q", "/opt/subjects"]
ENV PYTHONPATH=/opt/subjects
USER 65534
ENTRYPOINT ["python3", "-m", "scalecheck_autoscaler.cluster"]
